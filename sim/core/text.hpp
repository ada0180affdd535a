#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim {

/// Quantities for people: four significant digits and a fitting unit.
std::string to_text(Seconds time);
std::string to_text(Bytes size);
/// Always in powers of 10, for sizes that are compared with each other.
std::string decimal_text(Bytes size);
std::string to_text(Rate rate);
std::string to_text(Watts power);
std::string percent(double fraction);
std::string with_commas(std::int64_t number);
/// "1 link", "2 links".
std::string counted(std::size_t count, std::string_view noun);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
/// The first `most` words with commas between them, and how many were left out.
std::string join_some(const std::vector<std::string>& words, std::size_t most,
                      std::string_view separator = ", ");
/// Quoted, if a shell would not take it as it is.
std::string shell_word(std::string_view text);
/// Spells out control characters, so that text from a file cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace icsim
