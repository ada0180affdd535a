#include "icsim/import/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "icsim/core/units.hpp"

namespace icsim {

std::optional<double> to_number(std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<std::size_t> to_count(std::string_view word) {
  const std::optional<double> number = to_number(word);
  if (!number || word.find_first_not_of("0123456789") != std::string_view::npos || *number > max_size.real())
    return std::nullopt;
  return static_cast<std::size_t>(*number);
}

std::string_view word_after(const Words& words, std::string_view name) {
  const auto found = std::ranges::find(words, name);
  return found != words.end() && found + 1 != words.end() ? std::string_view(found[1]) : std::string_view();
}

std::string joined(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

}  // namespace icsim
