#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "icsim/core/units.hpp"

namespace icsim {

/// These format a quantity for people, with four significant digits and a fitting unit.
std::string to_text(Seconds time);
std::string to_text(Bytes size);
/// Formats a size in powers of 10 only, so that sizes are easy to compare with each other.
std::string decimal_text(Bytes size);
std::string to_text(Rate rate);
std::string to_text(Watts power);
std::string percent(double fraction);
std::string with_commas(std::int64_t number);
/// Gives a count with its noun, such as "1 link" or "2 links".
std::string counted(std::size_t count, std::string_view noun);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
/// Joins the first `most` words with the separator, and adds how many were left out.
std::string join_some(const std::vector<std::string>& words, std::size_t most,
                      std::string_view separator = ", ");
/// Gives the text as one word of a shell command, quoted if it needs to be.
std::string shell_word(std::string_view text);
/// Spells out control characters, so that text from a file cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace icsim
