#include "icsim/core/text_file.hpp"

#include <algorithm>

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "icsim/core/files.hpp"
#include "icsim/core/text.hpp"

namespace icsim {
namespace {

constexpr std::ptrdiff_t most_lines = 5'000'000;

/// Converts a file's bytes to UTF-8. A byte-order mark names the encoding, and a file without one is UTF-8
/// already.
std::string to_utf8(const std::string& bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<std::int32_t>(bytes.size());
  std::int32_t mark = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  std::string text;
  return encoding != nullptr
             ? icu::UnicodeString(bytes.data() + mark, size - mark, encoding).toUTF8String(text)
             : bytes;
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
