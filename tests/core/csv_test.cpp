#include "icsim/core/text_file.hpp"
#include "support/check.hpp"

namespace icsim::test {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Rows cells_of(const std::string& bytes) {
  Rows rows;
  for (const Node& row : TextFile("table.csv", bytes).as_csv().children) {
    rows.emplace_back();
    for (const Node& cell : row.children) rows.back().push_back(cell.text);
  }
  return rows;
}

TEST_CASE("a quoted cell may hold line breaks, separators and quotes, and later rows keep their lines") {
  const std::string table = "note,size\r\n\"two\r\nlines, \"\"quoted\"\"\",8\r\n\r\n5\" disk,16";
  CHECK(cells_of(table) == Rows{{"note", "size"}, {"two\nlines, \"quoted\"", "8"}, {"5\" disk", "16"}});
  CHECK(TextFile("table.csv", table).as_csv().children.at(2).at.line == 5);
  CHECK(cells_of("a\t\tb\n") == Rows{{"a", "", "b"}});
  check_contains(error_of([] { cells_of("a,b\n1,\"2\n3,4\n"); }), "table.csv:2:2: the quote");
}

TEST_CASE("in a table with semicolons a comma is a decimal mark, unless the table shows otherwise") {
  CHECK(cells_of("1024;12,345\n1.048.576;1.234,5 us;a, b;1.2.2026") ==
        Rows{{"1024", "12.345"}, {"1048576", "1234.5 us", "a, b", "1.2.2026"}});
  CHECK(cells_of("1,024;12.5") == Rows{{"1,024", "12.5"}});
  CHECK(cells_of("1,000;2,000") == Rows{{"1,000", "2,000"}});
  CHECK(cells_of("1024;12.345") == Rows{{"1024", "12.345"}});
  CHECK(cells_of("1,5\t2") == Rows{{"1.5", "2"}});
  CHECK(cells_of("1,024\t2") == Rows{{"1,024", "2"}});
  CHECK(cells_of("0,021;2.27;2.270") == Rows{{"0.021", "2.27", "2.270"}});
  CHECK(cells_of("Run of today, NCCL\nsize;time\n256;1,5").back() == std::vector<std::string>{"256", "1.5"});
  CHECK(cells_of("size,note\n8,a; b\n16,c; d").back() == std::vector<std::string>{"16", "c; d"});
}

TEST_CASE("in a table with semicolons a point parts thousands if its column shows that it does") {
  CHECK(cells_of("8;950\n16;1.100\n32;2.125") == Rows{{"8", "950"}, {"16", "1100"}, {"32", "2125"}});
  CHECK(cells_of("950;1.100") == Rows{{"950", "1.100"}});
  CHECK(cells_of("0;1\n1.500;1") == Rows{{"0", "1"}, {"1.500", "1"}});
  CHECK(cells_of("950;0.5\n1.100;1") == Rows{{"950", "0.5"}, {"1.100", "1"}});
  CHECK(cells_of("950,1\n1.100,1") == Rows{{"950", "1"}, {"1.100", "1"}});
}

TEST_CASE("a byte-order mark says how a file is encoded") {
  using namespace std::string_literals;
  for (const std::string& bytes : {"5µs"s,
                                   "\xEF\xBB\xBF"
                                   "5µs"s,
                                   "\xFF\xFE"
                                   "5\0\xB5\0s\0"s,
                                   "\xFE\xFF\0"
                                   "5\0\xB5\0s"s})
    CHECK(TextFile("file", bytes).text == "5µs");
}

}  // namespace
}  // namespace icsim::test
