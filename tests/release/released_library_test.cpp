#include "support/program.hpp"

// What release 08dc356 installed is listed in tests/compatibility/release_08dc356/, which never changes.
namespace icsim::test {
namespace {

struct Installation : Workspace {
  Installation() {
    output_of(R"(cmake --install "$ICSIM_FOLDER" --prefix "$PWD/prefix" &&
                 ln -s "$PROJECT/tests/compatibility/release_08dc356" released)");
  }
};

TEST_CASE("every header that 08dc356 installed still compiles by itself") {
  // The standard library is precompiled, because parsing it 170 times would take minutes.
  const std::string compiled = Installation().output_of(R"(
    set -e
    printf '#include <%s>\n' algorithm array cmath deque filesystem functional map memory memory_resource \
      optional set span string unordered_map variant vector > standard.hpp
    c++ -std=c++20 -x c++-header standard.hpp
    xargs -a released/headers.txt -P 2 -I @ sh -c \
      'echo "#include <@>" | c++ -std=c++20 -fsyntax-only -include standard.hpp -I prefix/include -x c++ - && echo @' |
      wc -l)");
  CHECK(compiled == "170\n");
}

TEST_CASE("every function that 08dc356's library defined is still defined, with the same parameters") {
  const std::string missing = Installation().output_of(R"(
    set -e -o pipefail
    export LC_ALL=C
    find prefix -name 'libicsim_*.a' -exec nm --defined-only --format=just-symbols {} + | c++filt | sort -u > defined
    c++filt < released/symbols.txt | sed -E -f "$PROJECT/tests/compatibility/renamed.sed" | sort -u | comm -13 defined -)");
  CHECK(missing == "");
}

TEST_CASE("programs written against 08dc356 build and give the textbook's step times") {
  const std::string printed = Installation().output_of(R"(
    cmake -S released/example -B example -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" >&2 &&
      ninja -C example >&2 && example/step_time && example/own_engine &&
      nm example/step_time | grep icsim_tabulates_serving >&2)");
  CHECK(printed == "TP2: 14.89 ms\nTP4: 7.974 ms\nTP8: 5.148 ms\n5.148 ms\n");
}

}  // namespace
}  // namespace icsim::test
