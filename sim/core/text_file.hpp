#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "icsim/core/error.hpp"
#include "icsim/core/node.hpp"

namespace icsim {

/// A TextFile holds a file's text as UTF-8 with plain line ends. The file itself may have a byte-order mark,
/// be UTF-16, end its lines with CR, or hold a terminal's colour codes.
struct TextFile {
  std::string name;
  std::string text;

  TextFile(std::string file_name, const std::string& bytes);
  static TextFile load(const std::filesystem::path& path, const Location& named_at = {});

  Location at(std::size_t line = 1, std::size_t column = 1) const;
  std::vector<std::string> lines() const;
  bool has(std::string_view part) const { return text.find(part) != std::string::npos; }
  /// Parses the text as CSV into a list of rows, each a list of cells. Commas, semicolons or tabs separate
  /// the cells, and the column of a cell's Location is its place in the row. A quoted cell may span lines.
  /// Empty lines are left out, and the decimal commas of a table with semicolons become points.
  Node as_csv() const;
  /// Passes the same rows to `visit` one by one, for as long as it returns true. Unlike `as_csv`, it has no
  /// limit on the number of cells.
  void for_each_row(const std::function<bool(Node)>& visit) const;

 private:
  Location source_;
};

/// Splits a line into words at spaces and tabs.
std::vector<std::string> words_of(std::string_view line);

}  // namespace icsim
