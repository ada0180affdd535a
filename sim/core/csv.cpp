#include "icsim/core/csv.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include <csv.h>

#include "icsim/core/text.hpp"
#include "icsim/core/text_file.hpp"

namespace icsim {
namespace {

constexpr std::ptrdiff_t most_cells = 5'000'000;

/// The first line with a separator says which it is, and a comma beside another separator may be a decimal
/// mark. That line may also be a title with a comma, so a heading without one wins if every row after it
/// agrees.
char separator_of(const std::string& text) {
  const std::size_t other = text.find_first_of(";\t");
  if (other == std::string::npos) return ',';
  if (other < text.find('\n', text.find_first_of(",;\t"))) return text[other];
  std::vector<std::string> rest = split(std::string_view(text).substr(text.rfind('\n', other) + 1), '\n');
  std::erase(rest, "");
  const auto agrees = [&](const std::string& line) { return line.find(text[other]) != std::string::npos; };
  const bool is_heading = rest.size() > 1 && rest.front().find(',') == std::string::npos;
  return is_heading && std::ranges::all_of(rest, agrees) ? text[other] : ',';
}

/// Gives libcsv one line at a time, so that each row knows the line on which it began.
void parse_rows(const TextFile& file, char separator, const std::function<bool(Node)>& visit) {
  struct Cells {
    std::vector<std::string> texts;
    bool is_whole_row = false;
  } cells;
  const auto end_cell = [](void* text, std::size_t size, void* into) {
    static_cast<Cells*>(into)->texts.emplace_back(trimmed({static_cast<const char*>(text), size}));
  };
  const auto end_row = [](int /*last_letter*/, void* into) {
    static_cast<Cells*>(into)->is_whole_row = true;
  };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));

  std::size_t number = 0;
  std::size_t first_line = 1;
  for (std::string& line : file.lines()) {
    ++number;
    line += '\n';
    if (csv_parse(&parser, line.data(), line.size(), end_cell, end_row, &cells) != line.size())
      throw std::bad_alloc();
    if (!cells.is_whole_row) continue;
    Node row{.kind = Node::Kind::list, .at = file.at(first_line)};
    for (std::string& text : std::exchange(cells, {}).texts)
      row.children.push_back({.kind = Node::Kind::scalar,
                              .text = std::move(text),
                              .at = file.at(first_line, row.children.size() + 1)});
    first_line = number + 1;
    while (!row.children.empty() && row.children.back().text.empty()) row.children.pop_back();
    if (!row.children.empty() && !visit(std::move(row))) return;
  }
  if (first_line <= number)
    reject(file.at(first_line, cells.texts.size() + 1),
           "the quote that opens this cell is never closed; close it, or remove it");
}

/// Gives the digits, points and commas that a cell starts with. It gives nothing if more points or commas
/// come later, since only a unit may follow a number.
std::string_view numeral_of(std::string_view cell) {
  const std::size_t end = std::min(cell.find_first_not_of("0123456789.,"), cell.size());
  return cell.find_first_of(".,", end) == std::string_view::npos ? cell.substr(0, end) : "";
}

/// Says whether a numeral's one comma or point can only be a decimal mark, because it does not part
/// thousands.
bool has_sure_mark(std::string_view numeral, char mark) {
  constexpr std::size_t thousands_group = 4;
  return std::ranges::count(numeral, mark) == 1 &&
         (numeral.size() - numeral.find(mark) != thousands_group || numeral.starts_with('0'));
}

/// These are the decimal marks that a table uses. It may have both, such as a version number beside its
/// times.
struct DecimalMarks {
  bool commas = false;
  bool points = false;
};

/// Looks for a column with both a number like 950 and one like 1.100. Whatever wrote a last decimal of 0
/// would have written 950.000, so such a point parts thousands.
class ThousandsPoints {
 public:
  void see(std::size_t column, std::string_view numeral) {
    const std::size_t point = numeral.find('.');
    if (numeral.find(',') != std::string_view::npos) return;
    if (point == std::string_view::npos && numeral.size() == 3) with_hundreds_.insert(column);
    if (point <= 3 && numeral.size() == point + 4 && numeral.ends_with('0')) with_last_zero_.insert(column);
  }
  bool found() const {
    return std::ranges::find_first_of(with_hundreds_, with_last_zero_) != with_hundreds_.end();
  }

 private:
  std::set<std::size_t> with_hundreds_;
  std::set<std::size_t> with_last_zero_;
};

/// Spreadsheets part cells by semicolons in the countries that write 1,5 for 1.5. So even 12,345 has a
/// decimal comma in such a table, unless the table has decimal points, or its only commas are as in 2,000.
DecimalMarks decimal_marks_of(const TextFile& file, char separator) {
  const bool has_commas = file.has(",");
  if (separator == ',' || !(has_commas || (separator == ';' && file.has(".")))) return {};
  DecimalMarks marks;
  bool has_likely_comma = false;
  ThousandsPoints thousands;
  parse_rows(file, separator, [&](const Node& row) {
    for (std::size_t column = 0; column < row.children.size(); ++column) {
      const std::string_view numeral = numeral_of(row.children[column].text);
      thousands.see(column, numeral);
      marks.commas = marks.commas || has_sure_mark(numeral, ',');
      marks.points =
          marks.points || (has_sure_mark(numeral, '.') && numeral.find(',') == std::string_view::npos);
      has_likely_comma =
          has_likely_comma || (std::ranges::count(numeral, ',') == 1 && !numeral.ends_with(",000"));
    }
    // In a table without commas, the first decimal point settles the matter.
    return has_commas || !marks.points;
  });
  marks.commas =
      marks.commas || (separator == ';' && (has_likely_comma || thousands.found()) && !marks.points);
  return marks;
}

/// Rewrites 1.234,5 as 1234.5.
void use_decimal_point(std::string& cell) {
  const std::string_view numeral = numeral_of(cell);
  const std::vector<std::string> parts = split(numeral, ',');
  if (parts.empty() || parts.size() > 2) return;
  const std::vector<std::string> groups = split(parts.front(), '.');
  // Anything else with points, such as a date or a version, is not a number.
  if (groups.size() > 1 && !std::all_of(groups.begin() + 1, groups.end(),
                                        [](const std::string& group) { return group.size() == 3; }))
    return;
  std::string number(numeral);
  std::erase(number, '.');
  std::ranges::replace(number, ',', '.');
  cell.replace(0, numeral.size(), number);
}

}  // namespace

Node TextFile::as_csv() const {
  const auto ends_cell = [](char letter) {
    return letter == ',' || letter == ';' || letter == '\t' || letter == '\n';
  };
  if (std::ranges::count_if(text, ends_cell) > most_cells)
    reject(at(), "this table is over the limit of 5 million cells");
  Node table{.kind = Node::Kind::list, .at = at()};
  for_each_row([&](Node row) {
    table.children.push_back(std::move(row));
    return true;
  });
  return table;
}

void TextFile::for_each_row(const std::function<bool(Node)>& visit) const {
  if (text.find('\0') != std::string::npos) reject(at(), "this is not UTF-8 text; save it as CSV in UTF-8");
  const char separator = separator_of(text);
  const DecimalMarks marks = decimal_marks_of(*this, separator);
  if (!marks.commas) return parse_rows(*this, separator, visit);
  parse_rows(*this, separator, [&](Node row) {
    for (Node& cell : row.children) {
      if (!marks.points || cell.text.find(',') != std::string::npos) use_decimal_point(cell.text);
    }
    return visit(std::move(row));
  });
}

std::string quoted_cell(std::string_view text) {
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), ' ');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

}  // namespace icsim
