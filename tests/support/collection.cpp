#include "support/collection.hpp"

#include <doctest/doctest.h>

#include "icsim/core/text_file.hpp"

namespace icsim::test {

std::filesystem::path collected(const std::string& path) {
  return std::filesystem::path(ICSIM_SOURCE) / ".." / "shared" / path;
}

bool skips_without_collection() {
  if (std::filesystem::exists(collected("measurements"))) return false;
  MESSAGE("skipped: there is no ../shared");
  return true;
}

std::vector<Record> collected_records(const std::string& path) {
  const Node table = TextFile::load(collected(path)).as_csv();
  std::vector<Record> records(table.children.size() - 1);
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::vector<Node>& cells = table.children[row + 1].children;
    for (std::size_t i = 0; i < cells.size(); ++i)
      records[row][table.children[0].children.at(i).text] = cells[i].text;
  }
  return records;
}

}  // namespace icsim::test
