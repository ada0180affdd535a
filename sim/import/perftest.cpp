#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/lists.hpp"
#include "icsim/core/text.hpp"
#include "icsim/import/network_tests.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

/// A FigureColumn is the column that holds a table's figure, with the value of its unit in bytes a second or
/// in seconds.
struct FigureColumn {
  std::size_t place = 0;
  double unit = 0;
};

/// The peak is 0 where it was not measured, so the average is taken. perftest's "MB" is 2^20 bytes.
std::optional<FigureColumn> figure_column(const std::string& heading) {
  Words words = words_of(heading);
  std::erase(words, "BW");
  for (const std::string_view name : {"average[", "t_typical[", "t_avg["}) {
    const auto found =
        std::ranges::find_if(words, [&](const std::string& word) { return word.starts_with(name); });
    if (found == words.end()) continue;
    const double unit = contains(*found, "usec") ? 1e-6 : contains(*found, "Gb/") ? 1e9 / 8 : 1 << 20;
    return FigureColumn{static_cast<std::size_t>(found - words.begin()), unit};
  }
  return std::nullopt;
}

void add_perftest_row(const Words& words, const FigureColumn& column, Curve& curve) {
  const std::optional<std::size_t> size =
      words.size() > column.place ? to_count(words.front()) : std::nullopt;
  const double figure = size ? to_number(words[column.place]).value_or(0) * column.unit : 0;
  if (!size || figure < 1e-9 || figure > 1e14) return;
  const Bytes bytes(static_cast<std::int64_t>(*size));
  if (curve.test != Test::network_latency) return add_streaming_rate(bytes, Rate(figure), curve);
  // A read or an atomic operation is timed there and back.
  const double ways = contains(curve.name, "Read") || contains(curve.name, "Atomic") ? 2 : 1;
  curve.points.push_back({bytes, Seconds(figure / ways)});
}

}  // namespace

void add_streaming_rate(Bytes size, Rate rate, Curve& curve) {
  constexpr Bytes least_size{64 << 10};
  const std::string note =
      "left out messages under 64 KiB, which the rate of posting them limits and not the link";
  if (size >= least_size)
    return curve.points.push_back({size, size / (curve.test == Test::network_duplex ? rate / 2 : rate)});
  find_or_append(curve.notes, note);
}

std::vector<Curve> read_perftest(const TextFile& file) {
  std::vector<Curve> curves;
  if (!file.has("#bytes")) return curves;
  std::string title;
  std::optional<FigureColumn> column;
  std::size_t number = 0;
  for (const std::string& line : file.lines()) {
    ++number;
    const Words words = words_of(line);
    if (contains(line, "BW Test") || contains(line, "Latency Test")) title = joined(words);
    if (!words.empty() && words.front() == "#bytes" && (column = figure_column(line))) {
      const Test of_rate = contains(title, "Bidirectional") ? Test::network_duplex : Test::network_bandwidth;
      curves.push_back({.name = title.empty() ? "perftest" : title,
                        .at = file.at(number),
                        .test = contains(line, "usec") ? Test::network_latency : of_rate});
    }
    if (column) add_perftest_row(words, *column, curves.back());
  }
  if (!curves.empty() && std::erase_if(curves, [](const Curve& curve) { return curve.points.empty(); }) > 0 &&
      curves.empty())
    reject(
        file.at(),
        "this table has no latency, and no rate for messages of 64 KiB or more; run it with -a or -s 65536");
  return curves;
}

}  // namespace icsim
