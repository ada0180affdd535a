#include "icsim/report/table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"

namespace icsim {
namespace {

std::size_t width_of(std::string_view text) {
  const auto starts_a_letter = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_a_letter));
}

}  // namespace

std::string format_table(const std::vector<Row>& rows, std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), width_of(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += alignment[i] == 'r' ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string labelled(std::string_view label, std::string_view text) {
  constexpr std::size_t label_width = 9;
  constexpr std::size_t line_width = 100;
  std::string lines;
  std::string line = fmt::format("{:<{}}", label, label_width);
  for (const std::string& word : split(text, ' ')) {
    if (width_of(line) > label_width && width_of(line) + 1 + width_of(word) > line_width) {
      lines += line + '\n';
      line.assign(label_width, ' ');
    }
    line += ' ' + word;
  }
  return lines + line + '\n';
}

}  // namespace icsim
