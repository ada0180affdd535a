#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

// These functions read single values. Each rejects what it cannot read, at the value's location.
namespace icsim {

Bytes read_size(const Node& node);
Seconds read_time(const Node& node);
Rate read_rate(const Node& node);
FlopRate read_flop_rate(const Node& node);
Watts read_power(const Node& node);
/// Reads a rate like 32GBd, and gives it in symbols a second.
double read_symbol_rate(const Node& node);
/// Reads a number that has no unit and is above zero.
double read_positive_number(const Node& node);
/// Reads a number from 0 to 1.
double read_share(const Node& node);
std::size_t read_whole_number(const Node& node, std::size_t least, std::size_t most);
bool read_flag(const Node& node);
/// Reads a name that is shown to people, which must be one short line.
std::string read_name(const Node& node);
void check_name(std::string_view name, const Location& where);
/// Rejects the `version` key of a file unless this program reads that version.
void check_version(const Node& node);

/// This is a number and the text after it. `split_number` gives nothing for a text that does not start with a
/// number.
struct NumberAndUnit {
  double number = 0;
  std::string unit;
};
std::optional<NumberAndUnit> split_number(std::string_view text);

inline auto whole_number(std::size_t least, std::size_t most) {
  return [=](const Node& node) { return read_whole_number(node, least, most); };
}

/// Gives the index in `names` of the name that the node holds. Case, '_' and '-' do not matter, so AllReduce
/// is all_reduce.
std::size_t read_choice(const Node& node, std::span<const std::string_view> names);

/// Gives a reader for an enumeration whose values are in the order of `names`.
template <class Enum>
auto one_of(std::span<const std::string_view> names) {
  return [names](const Node& node) { return static_cast<Enum>(read_choice(node, names)); };
}

/// Rejects a cell like 1.000, since a spreadsheet that separates cells with semicolons may write that for a
/// thousand.
void refuse_thousands_point(const Node& cell);

}  // namespace icsim
