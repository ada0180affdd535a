#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string three = star(3, "bandwidth: 10GB/s, payload: 1KB") + "stack: ideal\n";

TEST_CASE("ranks are dealt evenly over the nodes, or named") {
  const auto names_for = [](const std::string& keys) {
    const Scenario scenario = scenario_from(
        "platform: hgx_h100\nnodes: 2\nworkload: {kind: collective, op: reduce, size: 1, " + keys + "}");
    std::string names;
    for (const DeviceId gpu : scenario.programs[0].groups[0])
      names += scenario.platform->device(gpu).name + ' ';
    return names;
  };
  CHECK(names_for("ranks: 5") == "gpu0 gpu1 gpu2 gpu8 gpu9 ");
  CHECK(names_for("gpus: [gpu12, gpu0..1]") == "gpu12 gpu0 gpu1 ");
}

TEST_CASE("an uneven all-to-all ends with its fullest link") {
  const Simulated run = simulate(
      three +
      "workload: {kind: collective, op: all_to_all, matrix: [[9MB, 1MB, 2MB], [0, 0, 3MB], [0, 1MB, 0]]}");
  CHECK(run.link("sw -> gpu2").payload.value() == 5'000'000);
  CHECK(run.seconds() == near(500e-6, 0.01));
  // Shares of 1, 1/2 and 1/3 of 11/6.
  const Simulated skewed =
      simulate(three + "workload: {kind: collective, op: all_to_all, size: 11MB, skew: 1}");
  CHECK(skewed.link("sw -> gpu0").payload.value() == 12'000'000);
  CHECK(skewed.link("sw -> gpu2").payload.value() == 4'000'000);
}

TEST_CASE("a matrix reads from CSV as spreadsheets save it") {
  const Workspace space;
  space.write("s.yaml", star(2, "bandwidth: 1GB/s") +
                            "stack: ideal\nworkload: {kind: collective, op: all_to_all, matrix: m.csv}");
  for (const char* csv : {"0,2000\n1000,0",
                          "\xEF\xBB\xBF"
                          "from;gpu0;gpu1\r\ngpu0;0;\"2 KB\"\r\ngpu1;1KB;0\r\n\r\n"}) {
    space.write("m.csv", csv);
    CHECK(space.json_of("icsim s.yaml --json")["runs"][0]["time_s"].get<double>() == near(2e-6));
  }
  space.write("m.csv", "0,1\n2,lots\n");
  check_contains(space.run("icsim s.yaml").errors, "m.csv:2:2: matrix: 'lots' is not a number");
}

TEST_CASE("collectives on overlapping groups share the links that they have in common") {
  for (const std::string& fidelity : all_fidelities) {
    const Simulated run = simulate(three + R"(
workload:
  kind: concurrent
  workloads:
    - {name: left, kind: collective, op: all_reduce, size: 2MB, gpus: [gpu0, gpu1]}
    - {name: right, kind: collective, op: all_reduce, size: 2MB, gpus: [gpu1, gpu2]}
    - {at: 1ms, kind: transfers, transfers: [{from: gpu0, to: gpu2, size: 1MB}]}
)",
                                   {fidelity});
    CHECK(run.parts.at(0).finish.value() == near(400e-6, 5e-3));
    CHECK(run.parts.at(1).finish.value() == near(400e-6, 5e-3));
    CHECK(run.parts.at(2).finish.value() == near(1100e-6));
  }
}

TEST_CASE("keys that cannot apply are refused") {
  for (const auto& row :
       {std::pair("op: all_reduce, size: 1, root: 1", "'root' has no effect"),
        {"op: all_to_all, size: 1, algorithm: tree", "cannot run all_to_all; use one of direct"},
        {"op: all_to_all, matrix: [[1, 2], [3]]", "must be square"},
        {"op: all_reduce, size: 1, gpus: [gpu0, gpu0]", "named twice"},
        {"op: all_reduce, size: 1, algorithm: torus", "needs all the GPUs of a torus"}}) {
    check_contains(error_of([&] { simulate(three + "workload: {kind: collective, " + row.first + "}"); }),
                   row.second);
  }
  const std::string old_switch =
      "platform: dgx_a100\nworkload: {kind: collective, op: all_reduce, size: 1, algorithm: nvls}";
  check_contains(error_of([&] { simulate(old_switch); }), "needs a switch that reduces");
}

TEST_CASE("above 4,096 links one record stands for a class") {
  const Workspace space;
  space.write("s.yaml", star(2100, "bandwidth: 1GB/s") +
                            "stack: ideal\nworkload: {kind: collective, op: send_recv, size: 1KB}");
  const json links = space.json_of("icsim s.yaml --json")["runs"][0]["links"];
  REQUIRE(links.size() == 2);
  CHECK(links[0]["represents"] == 2100);
  CHECK(space.json_of("icsim s.yaml --json --all-links")["runs"][0]["links"].size() == 4200);
}

TEST_CASE("a class of links keeps to one direction" * is_long) {
  const Workspace space;
  space.write("s.yaml", "platform: hgx_h100\nnodes: 65\n" + collective("op: all_to_all, size: 1GiB"));
  std::map<bool, double> by_direction;
  const json result = space.json_of("icsim s.yaml --json --infer-limit");
  for (const json& link : result["runs"][0]["links"]) {
    const bool rises = link["to"].get<std::string>().starts_with("spine");
    if (rises || link["from"].get<std::string>().starts_with("spine"))
      by_direction[rises] += link["payload_bytes"].get<double>() * link["represents"].get<double>();
  }
  REQUIRE(by_direction.size() == 2);
  CHECK(by_direction[true] == near(by_direction[false]));
}

}  // namespace
}  // namespace icsim::test
