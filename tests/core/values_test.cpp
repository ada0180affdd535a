#include "icsim/core/values.hpp"

#include "icsim/core/text.hpp"
#include "icsim/core/value_list.hpp"
#include "support/check.hpp"

namespace icsim::test {
namespace {

Node value(const std::string& text) { return {.kind = Node::Kind::scalar, .text = text, .key = "key"}; }

std::string expanded(const std::string& text) {
  std::vector<std::string> texts;
  for (const Node& node : expand_values(value(text))) texts.push_back(node.text);
  return join_some(texts, 100);
}

TEST_CASE("sizes tell powers of ten from powers of two") {
  CHECK(read_size(value("6KB")).value() == 6000);
  CHECK(read_size(value("16 KiB")).value() == 16384);
  CHECK(read_size(value("1.5GB")).value() == 1'500'000'000);
  CHECK(read_size(value("64GiB")).value() == std::int64_t{1} << 36);
  CHECK(read_size(value("4294967297")).value() == (std::int64_t{1} << 32) + 1);
  CHECK(read_size(value("131_072")).value() == 131'072);
}

TEST_CASE("rates tell bits from bytes, and times take every spelling of micro") {
  CHECK(read_rate(value("400Gb/s")).value() == 50e9);
  CHECK(read_rate(value("400Gbps")).value() == 50e9);
  CHECK(read_rate(value("400GB/s")).value() == 400e9);
  for (const char* text : {"2us", "2µs", "2μs", "2000ns", "0.002ms"})
    CHECK(read_time(value(text)).value() == near(2e-6));
}

TEST_CASE("a missing, wrong or ambiguous unit is named") {
  check_contains(error_of([] { read_time(value("250")); }), "has no unit");
  check_contains(error_of([] { read_rate(value("25GB")); }), "not a unit of bandwidth");
  check_contains(error_of([] { read_rate(value("25gb/s")); }), "GB/s or Gb/s");
  check_contains(error_of([] { read_size(value("16K")); }), "KB or KiB");
  check_contains(error_of([] { read_size(value("1,5GB")); }), "comma");
  check_contains(error_of([] { read_size(value("-1KB")); }), "negative");
  check_contains(error_of([] { read_size(value("1e30GB")); }), "limit");
  check_contains(error_of([] { read_time(value("nan")); }), "not a number");
}

TEST_CASE("lists and ranges expand to single values") {
  CHECK(expanded("2KB,6KB, 16KB") == "2KB, 6KB, 16KB");
  CHECK(expanded("2KB..7KB+2KB") == "2KB, 4KB, 6KB");
  CHECK(expanded("512KiB..2MiB*2") == "512KiB, 1MiB, 2MiB");
  CHECK(expanded("0.25xBDP..1xBDP*2") == "0.25xBDP, 0.5xBDP, 1xBDP");
  CHECK(expanded("500ns..1.5us+500ns") == "500ns, 1000ns, 1500ns");
  CHECK(expanded("1,2,4") == "1, 2, 4");
  check_contains(error_of([] { expanded("1KB..2KB"); }), "needs a step");
  check_contains(error_of([] { expanded("1KB..2KB*1"); }), "never reaches");
  check_contains(error_of([] { expanded("1B..1GB+1B"); }), "more than 10000");
}

}  // namespace
}  // namespace icsim::test
