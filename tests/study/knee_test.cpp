#include <fmt/core.h>

#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// The transfer takes 300 µs x max(1, 10 KB / buffer).
json knee_of_one_wire(const std::string& flags) {
  return Workspace().json_of("icsim sweep buffer_vs_bdp --json --fidelity analytic " + flags)["knees"];
}

TEST_CASE("the knee of one stream is the BDP over one plus the tolerance") {
  const json knees = knee_of_one_wire("--vary knee.tolerance=0.05,0.25");
  CHECK(knees[0]["knee_bytes"].get<double>() == near(10'000 / 1.05, 3e-3));
  CHECK(knees[1]["knee_bytes"].get<double>() == near(10'000 / 1.25, 3e-3));
  CHECK(knees[1]["tolerance"] == 0.25);
  CHECK(knees[1]["metric"] == "time");
}

TEST_CASE("a knee of communication does not hide behind the rest of the time") {
  // A start at 2.7 ms makes the transfer a tenth of the time, so 1 % of the time is 10 % of the transfer.
  const std::string late = "--set workload.transfers.0.at=2.7ms ";
  CHECK(knee_of_one_wire(late)[0]["knee_bytes"].get<double>() == near(10'000 / 1.1, 3e-3));
  const json knee = knee_of_one_wire(late + "--set knee.metric=communication")[0];
  CHECK(knee["knee_bytes"].get<double>() == near(10'000 / 1.01, 3e-3));
  CHECK(knee["best_communication_s"].get<double>() == near(300e-6, 2e-3));
}

TEST_CASE("a step's knee of communication follows its breakdown, and is no smaller than that of its time") {
  const Workspace space;
  const std::string command = "icsim sweep tp_prefill_buffer_sweep --json --fidelity analytic ";
  const json sweep = space.json_of(command);
  const json& knee = sweep["knees"][0];
  CHECK(knee["communication_s"].get<double>() <= knee["best_communication_s"].get<double>() * 1.0101);
  CHECK(knee["knee_bytes"] >= space.json_of(command + "--set knee.metric=time")["knees"][0]["knee_bytes"]);
  const json& smallest = sweep["runs"][0];
  CHECK(smallest["communication_s"] == smallest["breakdown_s"]["communication"]);
  CHECK(smallest["efficiency"].get<double>() ==
        near(knee["best_communication_s"].get<double>() / smallest["communication_s"].get<double>()));
  check_contains(sweep["findings"][0]["text"], "within 1 % of the best communication time");
}

TEST_CASE("a sweep says if all of its communication is hidden") {
  const Workspace space;
  space.write("s.yaml", R"(
platform: hgx_h100
knee: {metric: communication}
sweep: {platform.link_types.nvlink.buffer: [0.5xBDP, 2xBDP]}
workload:
  kind: concurrent
  workloads:
    - {kind: compute, time: 10ms}
    - {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 1MB}]}
)");
  const std::string hidden = "all communication is hidden";
  check_contains(space.json_of("icsim sweep s.yaml --json")["findings"].dump(), hidden);
  const json shown =
      space.json_of("icsim sweep s.yaml --json --set workload.workloads.0.time=1ns --set knee=");
  CHECK(shown["findings"].dump().find(hidden) == std::string::npos);
  CHECK(shown["knees"][0]["metric"] == "time");
}

TEST_CASE("a wrong knee is bad input, and one with no buffer to sweep gives a warning") {
  const Workspace space;
  for (const auto& [knee, message] : {std::pair("{metric: comunication}", "communication"),
                                      {"{tolerance: 0}", "write 1 % as 0.01"},
                                      {"{tolerance: 5}", "write 1 % as 0.01"},
                                      {"{tolerence: 0.1}", "did you mean 'tolerance'"}}) {
    space.write("s.yaml", fmt::format("knee: {}\n{}", knee, project_file("scenarios/buffer_vs_bdp.yaml")));
    const Ended ended = space.run("icsim sweep s.yaml");
    CHECK(ended.status == 2);
    check_contains(ended.errors, "s.yaml:1:");
    check_contains(ended.errors, message);
  }
  check_contains(
      space.run("icsim sweep credit_stall --json --vary fidelity=flow,analytic --set knee.tolerance=0.1")
          .errors,
      "'knee' has no effect");
}

TEST_CASE(
    "buffer memory counts every port of a swept switch, with its channels and its pool, and no other "
    "switch") {
  const Workspace space;
  space.write("s.yaml", R"(
platform:
  link_types:
    near: {bandwidth: 10GB/s, latency: 450ns, payload: 1000B, virtual_channels: 2}
    far: {bandwidth: 10GB/s, payload: 1000B, buffer: 7KB}
  devices:
    gpu: {kind: gpu, count: 2}
    swept: {kind: switch, ports: {near: 8, far: 3}, buffer_pool: 1KB}
    other: {kind: switch, ports: 16}
  links:
    - {between: [gpu0, swept], type: near}
    - {between: [swept, other], type: far}
    - {between: [other, gpu1], type: far}
workload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 1MB}]}
sweep: {platform.link_types.near.buffer: [4KB, 20KB]}
)");
  const json switches = space.json_of("icsim sweep s.yaml --json")["runs"][0]["switches"];
  REQUIRE(switches.size() == 1);
  CHECK(switches[0]["devices"] == "swept");
  CHECK(switches[0]["ports"] == 11);
  CHECK(switches[0]["buffer_memory_bytes"] == 8 * 2 * 4000 + 3 * 7000 + 1000);
}

}  // namespace
}  // namespace icsim::test
