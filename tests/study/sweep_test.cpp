#include <fmt/core.h>

#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string buffers = "icsim sweep scenarios/buffer_vs_bdp.yaml --json ";
const std::string wire = "platform.link_types.wire.";

TEST_CASE("the bundled buffer sweep follows the CRED cases and finds their knee") {
  const json sweep = Workspace().json_of(buffers);
  REQUIRE(sweep["runs"].size() == 10);
  for (std::size_t i = 0; i < 10; ++i) {
    const json& run = sweep["runs"][i];
    const double formula = std::min(1.0, 0.2 * static_cast<double>(i + 1));
    CHECK(run["point"][wire + "buffer"] == std::to_string(2 * i + 2) + "KB");
    CHECK(run["formula_efficiency"].get<double>() == near(formula));
    CHECK(run["efficiency"].get<double>() == near(formula, 2e-3));
    CHECK(run["differs_by"].get<std::string>().empty());
  }
  CHECK(sweep["knees"][0]["bdp_bytes"] == 10'000);
  CHECK(sweep["knees"][0]["knee_bytes"].get<double>() == near(10'000 / 1.01, 3e-3));
}

TEST_CASE("the knee is found outside the sizes swept, and in multiples of the BDP") {
  for (const char* values : {"1KB,2KB", "30KB,unbounded", "0.25xBDP..2xBDP*2"}) {
    const json sweep =
        Workspace().json_of(fmt::format("{}--fidelity analytic --vary '{}buffer={}'", buffers, wire, values));
    CHECK(sweep["knees"][0]["knee_bytes"].get<double>() == near(10'000 / 1.01, 3e-3));
  }
}

TEST_CASE("an assumed latency gives the knee over a range of latencies") {
  const json knee = Workspace().json_of(
      "icsim sweep scenarios/hgx_h100_buffer_sweep.yaml --json --fidelity analytic")["knees"][0];
  CHECK(knee["latency_is_assumed"] == true);
  REQUIRE(knee["by_latency"].size() == 4);
  for (const json& other : knee["by_latency"]) {
    const double bdp = 25e9 * (2 * other["latency_s"].get<double>() + 100e-9) + 288;
    CHECK(other["knee_bytes"].get<double>() == near(bdp, 0.04));
  }
  // An NVSwitch has 64 ports, of which the board wires 32 or 40. The PCIe and network switches are not swept.
  REQUIRE(knee["switches"].size() == 1);
  CHECK(knee["switches"][0]["count"] == 4);
  CHECK(knee["switches"][0]["buffer_memory_bytes"] == 64 * knee["knee_bytes"].get<int>());
}

TEST_CASE("the knee counts whole credits, and not the pool") {
  const Workspace space;
  space.write("s.yaml", star(2, "bandwidth: 10GB/s, latency: 450ns, payload: 1000B") +
                            "workload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 4MB}]}");
  const auto knee_with = [&](const std::string& change) {
    return space.json_of(
        "icsim sweep s.yaml --json --vary platform.devices.sw.buffer=2KB,64KB --set platform.devices.sw." +
        change)["knees"][0]["knee_bytes"];
  };
  // The round trip holds ten packets.
  CHECK(knee_with("credit_unit=800B") == 16'000);
  CHECK(knee_with("buffer_pool=4KB") == 6000);
}

TEST_CASE("a gap from the formula is explained") {
  const Workspace space;
  const auto reason = [&](const std::string& scenario) {
    space.write("s.yaml", scenario);
    return space.json_of("icsim sweep s.yaml --json --vary " + wire + "buffer=4500B")["runs"][0]["differs_by"]
        .get<std::string>();
  };
  const std::string link = "bandwidth: 20GB/s, latency: 250ns, ";
  const auto transfers = [](const std::string& list) {
    return "workload: {kind: transfers, transfers: [" + list + "]}\n";
  };
  const std::string one = "{from: gpu0, to: gpu1, size: 4MB}";
  CHECK(reason(star(2, link + "payload: 1000B") + transfers(one)) == "whole packets");
  CHECK(reason(star(2, link + "payload: 100B") + transfers("{from: gpu0, to: gpu1, size: 4MB, at: 1ms}")) ==
        "another limit");
  CHECK(reason("platform:\n  link_types: {wire: {" + link +
               "payload: 1500B}, slow: {bandwidth: 10GB/s, payload: 1500B}}\n"
               "  devices: {gpu: {kind: gpu, count: 2}, sw: {kind: switch}}\n"
               "  links: [{between: [gpu0, sw], type: wire}, {between: [sw, gpu1], type: slow, count: 2}]\n" +
               transfers(one)) == "switch time");
}

TEST_CASE("the bundled ring and tree sweep finds AR-6") {
  const json crossovers = Workspace().json_of("icsim sweep scenarios/ring_vs_tree.yaml --json")["crossovers"];
  REQUIRE(crossovers.size() == 1);
  CHECK(crossovers[0]["size_bytes"].get<double>() == near(696'282, 0.02));
  CHECK(crossovers[0]["faster_below"] == "tree");
}

TEST_CASE("a grid has every combination, and --set pins an axis of the file") {
  const Workspace space;
  const json grid = space.json_of(buffers + "--fidelity analytic --vary platform.links.0.count=1,2 --vary " +
                                  wire + "buffer=5KB,10KB");
  REQUIRE(grid["runs"].size() == 4);
  CHECK(grid["runs"][1]["point"] == json{{wire + "buffer", "5KB"}, {"platform.links.0.count", 2}});
  CHECK(grid["runs"][1]["time_s"].get<double>() == near(6e6 / 20e9, 2e-3));
  CHECK(
      space.json_of(buffers + "--set " + wire + "buffer=6KB --vary fidelity=flow,analytic")["runs"].size() ==
      2);
  CHECK(space
            .json_of(
                "icsim sweep scenarios/ring_vs_tree.yaml --json --set sweep= --set workload.size=1KB,2KB,3KB")
                ["runs"]
            .size() == 3);
}

TEST_CASE("a sweep that cannot run at all is bad input") {
  const Workspace space;
  for (const auto& row :
       {std::pair("--vary workload.bach=1,2", "did you mean 'batch'"),
        {"", "nothing to sweep"},
        {"--vary workload.batch=1..9", "needs a step"},
        {"--vary workload.batch=", "no values"},
        {"--vary workload.batch=1..200+1 --vary workload.context=1..200+1", "the limit is 10000"},
        {"--vary workload.batch=1 --vary workload.batch=2", "varied twice"},
        {"--account x", "requires --slurm"}}) {
    const Ended ended = space.run(std::string("icsim sweep scenarios/hgx_h100_tp8.yaml ") + row.first);
    CHECK(ended.status == 2);
    check_contains(ended.errors, row.second);
  }
}

TEST_CASE("STEP-9: what-ifs rank the time saved") {
  const json ranked = Workspace().json_of(
      "icsim scenarios/hgx_h100_tp8.yaml --what-if --json --fidelity analytic --set stack=ideal "
      "--set platform.link_types.nvlink.header=0")["what_if"];
  CHECK(ranked[0]["set"] == "platform.scale.memory_bandwidth=2");
  CHECK(ranked[0]["saved_s"].get<double>() == near(3.66884e-3 / 2));
  CHECK(ranked[1]["saved_s"].get<double>() == near(0.736512e-3));
  CHECK(ranked[2]["set"] == "platform.scale.bandwidth.nvlink=2");
  CHECK(ranked[2]["saved_s"].get<double>() == near(2.54862e-6));
}

TEST_CASE("behind a small buffer, more buffer helps and more bandwidth does not") {
  const json result = Workspace().json_of("icsim scenarios/credit_stall.yaml --what-if --json");
  for (const json& what_if : result["what_if"]) {
    const bool is_bandwidth = what_if["change"] == "double wire bandwidth";
    CHECK(what_if["time_s"].get<double>() == near(is_bandwidth ? 500e-6 : 300e-6, 2e-3));
  }
  CHECK(result["what_if"].size() == 3);
}

}  // namespace
}  // namespace icsim::test
