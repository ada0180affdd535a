#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

TEST_CASE("a scenario gives the same result however people save and spell it") {
  const Workspace space;
  space.write("plain/s.yaml", R"(platform:
  link_types:
    a: {bandwidth: 50GB/s, latency: 2us, buffer: 16384}
    b: {bandwidth: 50GB/s, latency: 2us, buffer: 16000}
  devices: {gpu: {kind: gpu, count: 2}}
  links: [{between: [gpu0, gpu1], type: a}]
workload: {kind: collective, op: all_reduce, size: [131072, 1000000000]}
)");
  space.write("spelt/s.yaml", R"(platform:
  link_types:
    a: &a {bandwidth: 400Gbps, latency: 2 µs, buffer: 16 KiB}
    b: {<<: *a, buffer: 16kB}
  devices: {gpu: {kind: GPU, count: 2}}
  links: [{between: [gpu0, gpu1], type: a}]
workload: {kind: collective, op: AllReduce, size: [131_072, 1e9]}
)");
  const std::string expected = space.output_of("icsim plain/s.yaml --json");
  for (const char* save : {"cat", R"(sed 's/$/\r/')", R"(tr '\n' '\r')", "iconv -f UTF-8 -t UTF-16",
                           R"(sed '1s/^/\xef\xbb\xbf/')", R"(sed 's/^  /\xc2\xa0 /')"})
    CHECK_MESSAGE(
        space.output_of(fmt::format("{} < spelt/s.yaml > s.yaml && LC_ALL=de_DE.UTF-8 icsim s.yaml --json",
                                    save)) == expected,
        save);
  for (const auto& [change, cause] : {std::pair{"workload.size=16K", "write KB or KiB"},
                                      {"platform.link_types.a.bandwidth=25gb/s", "B is bytes, b is bits"},
                                      {"platform.link_types.a.buffer=1,5GB", "has a comma"}})
    check_contains(space.run(fmt::format("icsim s.yaml --set {}", change)).errors, cause);
}

}  // namespace

}  // namespace icsim::test
