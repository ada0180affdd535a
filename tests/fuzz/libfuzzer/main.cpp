#include <cstdint>
#include <cstdlib>

#include "fuzz/readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const family = std::getenv("ICSIM_FUZZ");
  icsim::test::read_as(family != nullptr ? family : "scenario", {bytes, bytes + size});
  return 0;
}
