#include "icsim/core/text_file.hpp"

#include <algorithm>

#include <boost/locale/encoding_utf.hpp>
#include <boost/tokenizer.hpp>

#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"

namespace icsim {
namespace {

constexpr std::ptrdiff_t most_lines = 5'000'000;
constexpr std::ptrdiff_t most_cells = 5'000'000;

std::string to_utf8(const std::string& bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  const bool is_big_endian = bytes.starts_with("\xFE\xFF");
  if (!is_big_endian && !bytes.starts_with("\xFF\xFE")) return bytes;
  std::u16string units;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](bool is_high) {
      return static_cast<unsigned char>(bytes[is_high == is_big_endian ? i : i + 1]);
    };
    units.push_back(static_cast<char16_t>(byte(true) * 256 + byte(false)));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string plain(std::string_view text) {
  if (std::ranges::none_of(
          text, [](char letter) { return letter == '\x1b' || letter == '\r' || letter == '\xc2'; }))
    return std::string(text);
  std::string kept;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\x1b[")) {
      i = std::min(text.find_first_not_of("0123456789;", i + 2), text.size());
    } else if (rest.starts_with("\u00a0")) {
      kept += ' ';
      ++i;
    } else if (!rest.starts_with("\r\n")) {
      kept += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return kept;
}

}  // namespace

TextFile::TextFile(std::string file_name, const std::string& bytes)
    : name(std::move(file_name)), text(plain(to_utf8(bytes))), source_(Location::of(name)) {
  if (std::ranges::count(text, '\n') > most_lines)
    reject(at(), "this file is over the limit of 5 million lines");
}

TextFile TextFile::load(const std::filesystem::path& path, const Location& named_at) {
  return {path.string(), read_input_file(path, named_at.source ? named_at : Location::of(path.string()))};
}

Location TextFile::at(std::size_t line, std::size_t column) const {
  return {source_.source, static_cast<int>(line), static_cast<int>(column)};
}

std::vector<std::string> TextFile::lines() const { return split(text, '\n'); }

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
  const std::size_t first = text.find_first_of(",;\t");
  const std::size_t other = text.find_first_of(";\t");
  // Only a line with a separator can say which it is, and a comma there may be a decimal mark.
  const bool has_other = other != std::string::npos && other < text.find('\n', first);
  const boost::escaped_list_separator<char> cells("", std::string(1, has_other ? text[other] : ','), "\"");
  std::size_t number = 0;
  for (const std::string& line : lines()) {
    Node row{.kind = Node::Kind::list, .at = at(++number)};
    for (const std::string& cell : boost::tokenizer(line, cells))
      row.children.push_back({.kind = Node::Kind::scalar,
                              .text = std::string(trimmed(cell)),
                              .at = at(number, row.children.size() + 1)});
    while (!row.children.empty() && row.children.back().text.empty()) row.children.pop_back();
    if (!row.children.empty() && !visit(std::move(row))) return;
  }
}

std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) != std::string_view::npos;) {
    const std::size_t end = std::min(line.find_first_of(" \t", start), line.size());
    words.emplace_back(line.substr(start, end - start));
    start = end;
  }
  return words;
}

}  // namespace icsim
