#include "icsim/core/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

struct Unit {
  std::string name;
  double factor;
};

struct Dimension {
  std::string_view noun;
  std::string_view example;
  std::vector<Unit> units;
};

std::vector<Unit> size_units(const std::string& suffix) {
  return {{"B" + suffix, 1},        {"KB" + suffix, 1e3},     {"kB" + suffix, 1e3},
          {"MB" + suffix, 1e6},     {"GB" + suffix, 1e9},     {"TB" + suffix, 1e12},
          {"KiB" + suffix, 0x1p10}, {"MiB" + suffix, 0x1p20}, {"GiB" + suffix, 0x1p30},
          {"TiB" + suffix, 0x1p40}};
}

std::vector<Unit> rate_units() {
  std::vector<Unit> units = size_units("/s");
  for (const Unit& prefix :
       {Unit{"K", 1e3}, Unit{"k", 1e3}, Unit{"M", 1e6}, Unit{"G", 1e9}, Unit{"T", 1e12}}) {
    units.push_back({prefix.name + "Bps", prefix.factor});
    for (const char* bits : {"b/s", "bps", "bit/s"}) units.push_back({prefix.name + bits, prefix.factor / 8});
  }
  return units;
}

[[noreturn]] void reject_value(const Node& node, std::string_view problem) {
  reject(node.at, fmt::format("{}: '{:.60}' {}", node.key, node.text, problem));
}

NumberAndUnit read_number(const Node& node, std::string_view example) {
  const std::optional<NumberAndUnit> parts = split_number(node.scalar());
  if (!parts) reject_value(node, fmt::format("is not a number; write it like {}", example));
  if (parts->unit.starts_with(',')) {
    reject_value(node,
                 "has a comma, which is ambiguous; write decimals like 1.5 and thousands like 1500 or 1_500");
  }
  if (parts->number < 0) reject_value(node, "must not be negative");
  return *parts;
}

[[noreturn]] void reject_unit(const Node& node, const std::string& unit, const Dimension& dimension) {
  const std::string lower = lower_case(unit);
  std::vector<std::string> names;
  std::vector<std::string> readings;
  for (const Unit& known : dimension.units) {
    if (known.name.starts_with('k')) continue;
    names.push_back(known.name);
    const std::string name = lower_case(known.name);
    if (name == lower || name == lower + "b" || name == lower + "ib") readings.push_back(known.name);
  }
  if (readings.size() == 2) {
    reject_value(node, fmt::format("is ambiguous; write {} or {} (B is bytes, b is bits, and an i means "
                                   "powers of 1024)",
                                   readings[0], readings[1]));
  }
  reject_value(node, fmt::format("has the unit '{:.20}', which is not a unit of {} (like {}); {}", unit,
                                 dimension.noun, dimension.example, suggest(unit, names)));
}

double read_quantity(const Node& node, const Dimension& dimension) {
  const NumberAndUnit parts = read_number(node, dimension.example);
  if (parts.unit.empty()) {
    if (parts.number == 0) return 0;
    reject_value(node, fmt::format("has no unit; write a {} like {}", dimension.noun, dimension.example));
  }
  const auto unit = std::ranges::find(dimension.units, parts.unit, &Unit::name);
  if (unit == dimension.units.end()) reject_unit(node, parts.unit, dimension);
  return parts.number * unit->factor;
}

std::string without_word_breaks(std::string_view word) {
  std::string letters = lower_case(word);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return letters;
}

}  // namespace

std::optional<NumberAndUnit> split_number(std::string_view text) {
  std::string plain(trimmed(text));
  std::erase(plain, '_');
  if (plain.starts_with('+')) plain.erase(0, 1);
  double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  std::string_view unit =
      trimmed(std::string_view(plain).substr(static_cast<std::size_t>(end - plain.data())));
  // Word processors put a no-break space before a unit.
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (unit.starts_with(space)) unit.remove_prefix(space.size());
  }
  return NumberAndUnit{number, std::string(unit)};
}

Bytes read_size(const Node& node) {
  static const Dimension size{"size", "16KiB", size_units("")};
  const NumberAndUnit parts = read_number(node, size.example);
  const bool in_bytes = parts.unit.empty() || parts.unit == "B";
  const double bytes = in_bytes ? parts.number : read_quantity(node, size);
  if (in_bytes && bytes != std::floor(bytes))
    reject_value(node, "is not a whole number of bytes; add a unit, like 1.5KB");
  if (bytes > max_size.real()) reject_value(node, "is over the limit of 1024 TiB");
  return Bytes(std::llround(bytes));
}

Seconds read_time(const Node& node) {
  static const Dimension time{"time",
                              "250ns",
                              {{"ns", 1e-9},
                               {"us", 1e-6},
                               {"\u00b5s", 1e-6},
                               {"ms", 1e-3},
                               {"s", 1},
                               {"ps", 1e-12},
                               {"\u03bcs", 1e-6}}};
  const Seconds value(read_quantity(node, time));
  if (value > max_simulated_time) reject_value(node, "is over the limit of a million seconds");
  return value;
}

Rate read_rate(const Node& node) {
  static const Dimension rate{"bandwidth", "25GB/s or 400Gb/s", rate_units()};
  const double value = read_quantity(node, rate);
  if (value < 1e3 || value > 1e18) reject_value(node, "is out of range; give 1KB/s to 1000000TB/s");
  return Rate(value);
}

FlopRate read_flop_rate(const Node& node) {
  static const Dimension rate{"compute rate",
                              "989TFLOP/s",
                              {{"GFLOP/s", 1e9},
                               {"TFLOP/s", 1e12},
                               {"PFLOP/s", 1e15},
                               {"GFLOPS", 1e9},
                               {"TFLOPS", 1e12},
                               {"PFLOPS", 1e15}}};
  const double value = read_quantity(node, rate);
  if (value < 1e6 || value > 1e24) reject_value(node, "is out of range; give a rate like 989TFLOP/s");
  return FlopRate(value);
}

Watts read_power(const Node& node) {
  static const Dimension power{
      "power", "10.2kW", {{"W", 1}, {"kW", 1e3}, {"KW", 1e3}, {"MW", 1e6}, {"GW", 1e9}}};
  const double value = read_quantity(node, power);
  if (value > 1e12 || (value > 0 && value < 1)) reject_value(node, "is out of range; give 1W to 1000GW");
  return Watts(value);
}

double read_symbol_rate(const Node& node) {
  static const Dimension rate{"symbol rate",
                              "32GBd",
                              {{"GBd", 1e9},
                               {"MBd", 1e6},
                               {"Gbaud", 1e9},
                               {"GBaud", 1e9},
                               {"GT/s", 1e9},
                               {"MT/s", 1e6},
                               {"GHz", 1e9}}};
  const double value = read_quantity(node, rate);
  if (value < 1e6 || value > 1e15) reject_value(node, "is out of range; give a rate like 32GBd");
  return value;
}

double read_positive_number(const Node& node) {
  const NumberAndUnit parts = read_number(node, "1.5");
  if (!parts.unit.empty() || parts.number < 1e-6 || parts.number > 1e6) {
    reject_value(node, "must be a plain number from 0.000001 to a million");
  }
  return parts.number;
}

double read_share(const Node& node) {
  const NumberAndUnit parts = read_number(node, "0.9");
  if (!parts.unit.empty() || parts.number < 0 || parts.number > 1)
    reject_value(node, "must be a plain number from 0 to 1");
  return parts.number;
}

std::size_t read_whole_number(const Node& node, std::size_t least, std::size_t most) {
  const NumberAndUnit parts = read_number(node, "8");
  if (!parts.unit.empty() || parts.number != std::floor(parts.number) ||
      parts.number < static_cast<double>(least) || parts.number > static_cast<double>(most)) {
    reject_value(node, fmt::format("must be a whole number from {} to {}", least, most));
  }
  return static_cast<std::size_t>(parts.number);
}

bool read_flag(const Node& node) {
  static constexpr std::array<std::string_view, 6> words{"false", "true", "no", "yes", "off", "on"};
  return read_choice(node, words) % 2 == 1;
}

void check_name(std::string_view name, const Location& where) {
  if (name.empty() || name.size() > 200 || printable(name) != name) {
    reject(where, "a name must be one line of 1 to 200 characters, with no control characters");
  }
}

std::string read_name(const Node& node) {
  check_name(node.scalar(), node.at);
  return node.text;
}

void check_version(const Node& node) {
  if (read_whole_number(node, 1, 1'000'000) != 1) {
    reject_value(node, "is newer than this icsim, which reads version 1; upgrade icsim");
  }
}

std::size_t read_choice(const Node& node, std::span<const std::string_view> names) {
  const std::string given = without_word_breaks(node.scalar());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (without_word_breaks(names[i]) == given) return i;
  }
  reject_value(node, "is not supported; " + suggest(node.text, {names.begin(), names.end()}));
}

void refuse_thousands_point(const Node& cell) {
  const std::size_t point = cell.text.find('.');
  if (point <= 3 && cell.text.size() == point + 4 && cell.text.ends_with("000") &&
      split_number(cell.text).value_or(NumberAndUnit()).number > 0)
    reject(cell.at, fmt::format("'{}' has a point that may part thousands; write the number without it",
                                printable(cell.text)));
}

}  // namespace icsim
