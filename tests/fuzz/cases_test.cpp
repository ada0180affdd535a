#include "fuzz/readers.hpp"
#include "icsim/core/files.hpp"
#include "support/program.hpp"

namespace icsim::test {
namespace {

TEST_CASE("every input that the fuzzers start from, or that once broke a reader, is read or refused") {
  for (const auto& family : std::filesystem::directory_iterator(project_folder() / "tests/fuzz/cases")) {
    for (const auto& file : std::filesystem::directory_iterator(family)) {
      INFO(file.path().string());
      CHECK_NOTHROW(read_as(family.path().filename().string(), read_input_file(file.path(), {})));
    }
  }
}

}  // namespace

}  // namespace icsim::test
