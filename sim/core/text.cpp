#include "icsim/core/text.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include <fmt/core.h>

namespace icsim {
namespace {

std::string in_fitting_unit(double value, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  // A value just under the step takes the next unit too, since four digits would round it up to the step.
  while (std::abs(value) >= step * 0.99995 && unit + 1 != units.end()) {
    value /= step;
    ++unit;
  }
  return std::abs(value) < 9999 ? fmt::format("{:.4g} {}", value, *unit)
                                : fmt::format("{:.0f} {}", value, *unit);
}

}  // namespace

std::string to_text(Seconds time) {
  if (time == Seconds()) return "0 s";
  return in_fitting_unit(time.value() * 1e9, 1000, {"ns", "µs", "ms", "s"});
}

std::string to_text(Bytes size) {
  const bool binary = size.value() % 1024 == 0 && size.value() % 1000 != 0 && size < Bytes(1 << 20);
  if (binary || (size.value() % (1 << 19) == 0 && size.value() % 1'000'000 != 0)) {
    return in_fitting_unit(size.real(), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
  }
  return decimal_text(size);
}

std::string decimal_text(Bytes size) {
  return in_fitting_unit(size.real(), 1000, {"B", "KB", "MB", "GB", "TB"});
}

std::string to_text(Rate rate) {
  return in_fitting_unit(rate.value(), 1000, {"B/s", "KB/s", "MB/s", "GB/s"});
}

std::string to_text(Watts power) {
  return power.value() < 1e6 ? fmt::format("{:.4g} kW", power.value() / 1e3)
                             : fmt::format("{:.4g} MW", power.value() / 1e6);
}

std::string percent(double fraction) { return fmt::format("{:.1f} %", fraction * 100); }

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > (number < 0 ? 4U : 3U); end -= 3)
    digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::size_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(static_cast<std::int64_t>(count)), noun,
                     count == 1 ? "" : plural);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(trimmed(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

std::string join_some(const std::vector<std::string>& words, std::size_t most, std::string_view separator) {
  std::string joined;
  for (std::size_t i = 0; i < std::min(words.size(), most); ++i)
    joined.append(i == 0 ? "" : separator).append(words[i]);
  if (words.size() > most) joined += fmt::format(" and {} more", words.size() - most);
  return joined;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_.=/-").find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + '\'';
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    safe += std::iscntrl(code) != 0 ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return safe;
}

}  // namespace icsim
