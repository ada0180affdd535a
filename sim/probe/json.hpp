// The probe must build with CUDA alone, so it writes JSON with these few functions and no library.
#pragma once

#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

namespace icsim::probe {

inline std::string json_text(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  return quoted + '"';
}

inline std::string json_number(double value) {
  std::array<char, 32> digits{};
  static_cast<void>(
      std::snprintf(digits.data(), digits.size(), value == std::floor(value) ? "%.0f" : "%.5g", value));
  return digits.data();
}

/// Joins items with commas. With an `indent`, each item is on a line of its own.
inline std::string json_items(const std::vector<std::string>& items, const std::string& indent) {
  std::string text;
  for (const std::string& item : items) {
    text += text.empty() ? "" : ",";
    text += indent.empty() ? std::string(text.empty() ? "" : " ") : '\n' + indent;
    text += item;
  }
  return text;
}

inline std::string json_list(const std::vector<std::string>& items, const std::string& indent = "") {
  return '[' + json_items(items, indent) + ']';
}

using Fields = std::vector<std::pair<std::string, std::string>>;

inline std::string json_object(const Fields& fields, const std::string& indent = "") {
  std::vector<std::string> items;
  for (const auto& [key, value] : fields) items.push_back(json_text(key).append(": ").append(value));
  return '{' + json_items(items, indent) + '}';
}

}  // namespace icsim::probe
