#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/import/nccl_test.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

/// Columns says which cell of a row holds what. Without a heading, the cells are a size and a time.
struct Columns {
  std::size_t size = 0;
  std::size_t time = 1;
  std::string size_unit;
  std::string time_unit;
  std::map<std::string, std::size_t> others;
  std::size_t count = 2;
};

/// Splits a heading into words. For example, "time (ms)" gives "time" and "ms".
Words parts_of(std::string heading) {
  std::ranges::replace_if(
      heading,
      [](char letter) {
        return contains("_-/()[]#", {&letter, 1});
      },
      ' ');
  return words_of(heading);
}

std::string unit_among(const Words& parts, std::initializer_list<std::string_view> units) {
  const auto unit = std::ranges::find_first_of(parts, units);
  return unit != parts.end() ? *unit : "";
}

/// Gives the unit that a heading in lower case spells, as sizes and times are written.
std::string unit_spelt(const Words& parts,
                       std::initializer_list<std::pair<std::string_view, std::string_view>> spellings) {
  for (const auto& [words, unit] : spellings) {
    const Words known = words_of(words);
    if (std::ranges::find_first_of(parts, known) != parts.end()) return std::string(unit);
  }
  return "";
}

std::optional<Columns> read_heading(const Node& row) {
  Columns columns{.size = no_index, .time = no_index, .count = row.children.size()};
  for (std::size_t i = 0; i < row.children.size(); ++i) {
    const std::string name = lower_case(row.children[i].text);
    const Words parts = parts_of(name);
    const std::string size_unit = unit_spelt(parts, {{"kb kbytes kilobytes", "KB"},
                                                     {"mb mbytes megabytes", "MB"},
                                                     {"gb gbytes gigabytes", "GB"},
                                                     {"kib", "KiB"},
                                                     {"mib", "MiB"},
                                                     {"gib", "GiB"}});
    const std::string time_unit = unit_spelt(parts, {{"ns nsec nanoseconds", "ns"},
                                                     {"us µs μs usec usecs microseconds", "us"},
                                                     {"ms msec msecs milliseconds", "ms"},
                                                     {"s sec secs seconds", "s"}});
    const bool is_rate = contains(name, "/s") || contains(name, "per_s") || contains(name, "bw");
    const bool counts_gpus = !unit_among(parts, {"world", "group", "comm"}).empty();
    if (columns.size == no_index && !is_rate && !counts_gpus &&
        !unit_among(parts, {"size", "bytes"}).empty()) {
      columns.size = i;
      columns.size_unit = size_unit;
    } else if (columns.time == no_index && !is_rate &&
               !unit_among(parts, {"time", "latency", "duration", "us", "ms"}).empty()) {
      columns.time = i;
      columns.time_unit = time_unit;
    } else {
      columns.others[name] = i;
    }
  }
  if (columns.size == no_index || columns.time == no_index) return std::nullopt;
  return columns;
}

Node cell_of(const Node& row, std::size_t column, const std::string& key, const std::string& unit = "") {
  if (column >= row.children.size())
    reject(row.at, fmt::format("this row has no {}; fill it in, or remove the row", key));
  Node cell = row.children[column];
  cell.key = key;
  if (to_number(cell.text)) cell.text += unit;
  return cell;
}

Curve curve_of(const Node& row, const Columns& columns) {
  Curve curve{.at = row.at, .is_table = true};
  for (const auto& [name, column] : columns.others) {
    if (column >= row.children.size() || row.children[column].text.empty()) continue;
    const Node cell = cell_of(row, column, name);
    if (name == "curve" || name == "curve_id") curve.name = read_name(cell);
    if (name == "gpu" && !to_number(cell.text)) curve.gpu = read_name(cell);
    if ((contains(name, "wrong") || name == "errors") && shows_wrong_results(cell.text))
      curve.symptoms = {"the results were wrong"};
    if (name == "op") curve.op = one_of<Op>(op_names)(cell);
    if (name == "ranks") curve.ranks = read_whole_number(cell, 1, 1'000'000);
    if (name == "nodes") curve.nodes = read_whole_number(cell, 1, 1'000'000);
    if (name == "launch") curve.launch = one_of<Launch>(launch_names)(cell);
    if (name == "stack") curve.stack = one_of<Stack>(stack_names)(cell);
  }
  return curve;
}

}  // namespace

std::vector<Curve> read_curve_table(const TextFile& file) {
  std::optional<Columns> columns;
  std::vector<Curve> curves;
  const auto key_of = [](const Curve& curve) {
    return std::tie(curve.name, curve.op, curve.ranks, curve.nodes, curve.launch, curve.stack);
  };
  for (const Node& row : file.as_csv().children) {
    if (const std::optional<Columns> heading = read_heading(row)) {
      columns = heading;
      continue;
    }
    const bool is_pair =
        row.children.size() == 2 && split_number(row.children[0].text) && split_number(row.children[1].text);
    if (row.children.front().text.starts_with('#') || (!columns && !is_pair)) continue;
    if (!columns) columns.emplace();
    if (row.children.size() > columns->count && to_number(row.children[columns->count].text))
      reject(row.children[columns->count].at,
             "this number has no heading; name its column, or if a comma is a decimal or thousands mark, "
             "write the number like 1024.5");

    const Node time =
        cell_of(row, columns->time, "time", columns->time_unit.empty() ? "us" : columns->time_unit);
    const Curve::Point point{read_size(cell_of(row, columns->size, "size", columns->size_unit)),
                             read_time(time)};
    if (point.time == Seconds()) reject(time.at, "time: give a time above 0");
    const Curve member = curve_of(row, *columns);
    auto curve = std::ranges::find(curves, key_of(member), key_of);
    if (curve == curves.end()) {
      curve = curves.insert(curve, member);
      if (columns->time_unit.empty() && to_number(row.children[columns->time].text))
        curve->notes.emplace_back("times are taken as microseconds; a heading like time_ms says otherwise");
    }
    if (!member.symptoms.empty()) curve->symptoms = member.symptoms;
    if (point.size > Bytes()) curve->points.push_back(point);
  }
  std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); });
  return curves;
}

}  // namespace icsim
