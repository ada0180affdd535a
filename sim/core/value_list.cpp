#include "icsim/core/value_list.hpp"

#include <array>
#include <cctype>
#include <functional>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_values = 10'000;

Node with_text(Node node, std::string_view text) {
  node.text = trimmed(text);
  return node;
}

/// A Scale reads the parts of a range in one common unit.
struct Scale {
  std::string unit;
  std::function<double(const Node&)> read;
};

Scale scale_of(const Node& range, const std::vector<Node>& parts) {
  std::vector<std::string> units;
  for (const Node& part : parts) {
    const std::optional<NumberAndUnit> number = split_number(part.text);
    if (!number)
      reject(range.at, fmt::format("'{}' in the range '{}' is not a number", part.text, range.text));
    if (units.empty() || units.back() != number->unit) units.push_back(number->unit);
  }
  if (units.size() == 1) return {units[0], [](const Node& part) { return split_number(part.text)->number; }};
  const std::string& unit = units[0].empty() ? units[1] : units[0];
  if (unit.ends_with("/s") || (unit.ends_with("ps") && unit != "ps")) {
    return {"GB/s", [](const Node& part) { return read_rate(part).value() / 1e9; }};
  }
  if (unit.ends_with('s')) return {"ns", [](const Node& part) { return read_time(part).value() * 1e9; }};
  return {"B", [](const Node& part) { return read_size(part).real(); }};
}

std::string spell(double value, const std::string& unit) {
  if (unit != "B") return fmt::format("{:.15g}{}", value, unit);
  const std::int64_t bytes = std::llround(value);
  static constexpr std::array<std::pair<std::int64_t, std::string_view>, 6> multiples{{{1 << 30, "GiB"},
                                                                                       {1'000'000'000, "GB"},
                                                                                       {1 << 20, "MiB"},
                                                                                       {1'000'000, "MB"},
                                                                                       {1 << 10, "KiB"},
                                                                                       {1000, "KB"}}};
  for (const auto& [factor, name] : multiples) {
    if (bytes > 0 && bytes % factor == 0) return fmt::format("{}{}", bytes / factor, name);
  }
  return fmt::format("{}B", bytes);
}

/// Finds where a range's step starts, which is at a '*' or at a '+' that is not part of an exponent.
std::size_t find_step(std::string_view text, std::size_t from) {
  for (std::size_t i = from; i < text.size(); ++i) {
    if (text[i] == '*' || (text[i] == '+' && std::tolower(text[i - 1]) != 'e')) return i;
  }
  return std::string_view::npos;
}

void expand_range(const Node& range, std::vector<Node>& values) {
  const std::string_view text = range.text;
  const std::size_t dots = text.find("..");
  const std::size_t step_at = find_step(text, dots + 2);
  if (step_at == std::string_view::npos) {
    reject(range.at,
           fmt::format("the range '{0}' needs a step, like {0}*2 or {0}+{1}", text, text.substr(0, dots)));
  }
  const bool multiplies = text[step_at] == '*';
  const Node step_text = with_text(range, text.substr(step_at + 1));
  std::vector<Node> parts{with_text(range, text.substr(0, dots)),
                          with_text(range, text.substr(dots + 2, step_at - dots - 2))};
  if (!multiplies) parts.push_back(step_text);
  const Scale scale = scale_of(range, parts);
  const double first = scale.read(parts[0]);
  const double last = scale.read(parts[1]);
  const double step = multiplies ? read_positive_number(step_text) : scale.read(step_text);
  if (last < first || (multiplies ? step <= 1 || first <= 0 : step <= 0)) {
    reject(range.at, fmt::format("the range '{}' never reaches its end; go from small to large, with a "
                                 "step above 0 or a factor above 1",
                                 text));
  }
  for (double i = 0; values.size() <= max_values; ++i) {
    const double value = multiplies ? first * std::pow(step, i) : first + step * i;
    if (value > last + std::abs(last) * 1e-12) return;
    values.push_back(with_text(range, spell(value, scale.unit)));
  }
}

bool is_range(const Node& node) {
  return node.is_scalar() && node.text.find("..") != std::string::npos && split_number(node.text);
}

std::vector<Node> split_at_commas(const Node& node) {
  std::vector<Node> parts;
  for (const std::string& part : split(node.text, ',')) parts.push_back(with_text(node, part));
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const auto here = split_number(parts[i].text);
    const auto next = split_number(parts[i + 1].text);
    const bool cuts_a_number =
        here && next && here->unit.empty() && here->number != 0 &&
        (!next->unit.empty() || (parts[i + 1].text.size() == 3 && parts[i + 1].text[0] == '0'));
    if (cuts_a_number && node.text.find(parts[i].text + ',' + parts[i + 1].text) != std::string::npos) {
      reject(node.at, fmt::format("the comma in '{},{}' is ambiguous; write decimals like 1.5, thousands "
                                  "like 1500, and give each value of a list its unit",
                                  parts[i].text, parts[i + 1].text));
    }
  }
  return parts;
}

}  // namespace

Measures measure(const std::vector<Node>& values) {
  const auto read_all = [&](const std::string& unit, const auto& read) {
    Measures measures{{}, unit};
    try {
      for (const Node& value : values) measures.numbers.push_back(read(value));
    } catch (const Error&) {
      return Measures();
    }
    return measures;
  };
  const std::string first_unit = split_number(values.front().text).value_or(NumberAndUnit()).unit;
  Measures as_written = read_all(first_unit, [&](const Node& value) {
    const std::optional<NumberAndUnit> parts = split_number(value.text);
    if (!parts || parts->unit != first_unit) reject(value.at, "another unit");
    return parts->number;
  });
  if (!as_written.numbers.empty() && first_unit.empty()) return as_written;
  for (const Measures& measures :
       {read_all("B", [](const Node& value) { return read_size(value).real(); }),
        read_all("s", [](const Node& value) { return read_time(value).value(); }),
        read_all("B/s", [](const Node& value) { return read_rate(value).value(); })}) {
    if (!measures.numbers.empty()) return measures;
  }
  return as_written;
}

std::vector<Node> expand_values(const Node& node) {
  if (!node.is_scalar() && !node.is_list()) return {node};
  std::vector<Node> values;
  for (const Node& part : node.is_list() ? node.children : split_at_commas(node)) {
    if (is_range(part)) {
      expand_range(part, values);
    } else {
      values.push_back(part);
    }
    if (values.size() > max_values) {
      reject(node.at, fmt::format("'{}' has more than {} values; take larger steps", node.key, max_values));
    }
  }
  if (values.empty())
    reject(node.at, fmt::format("'{}' is an empty list; give at least one value", node.key));
  return values;
}

}  // namespace icsim
