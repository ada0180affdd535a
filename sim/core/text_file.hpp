#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "icsim/core/error.hpp"
#include "icsim/core/node.hpp"

namespace icsim {

/// A text file as people have it, as UTF-8 with plain line ends: it may have a byte-order mark, be UTF-16,
/// end its lines with CR, or hold a terminal's colour codes.
struct TextFile {
  std::string name;
  std::string text;

  TextFile(std::string file_name, const std::string& bytes);
  static TextFile load(const std::filesystem::path& path, const Location& named_at = {});

  Location at(std::size_t line = 1, std::size_t column = 1) const;
  std::vector<std::string> lines() const;
  bool has(std::string_view part) const { return text.find(part) != std::string::npos; }
  /// As a list of rows, each a list of cells. Commas, semicolons or tabs part the cells; a cell's column is
  /// its place in the row. A quoted cell may span lines. Empty lines are left out, and the decimal commas of
  /// a table with semicolons become points.
  Node as_csv() const;
  /// Gives those rows one by one, however many they are, for as long as `visit` returns true.
  void for_each_row(const std::function<bool(Node)>& visit) const;

 private:
  Location source_;
};

/// The runs of letters between blanks.
std::vector<std::string> words_of(std::string_view line);

}  // namespace icsim
