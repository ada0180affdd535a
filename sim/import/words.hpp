// The readers of other tools' text share these helpers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace icsim {

using Words = std::vector<std::string>;

/// Gives nothing unless the whole word is a finite number.
std::optional<double> to_number(std::string_view word);
/// Gives nothing unless the whole word is a whole number from 0 to 2^50.
std::optional<std::size_t> to_count(std::string_view word);
/// Gives the word after the first `name`, or an empty text if there is none.
std::string_view word_after(const Words& words, std::string_view name);
std::string joined(std::span<const std::string> words);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace icsim
