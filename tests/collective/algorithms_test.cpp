#include "icsim/collective/algorithms.hpp"

#include <fmt/core.h>

#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string no_header =
    "platform.link_types={nvlink: {header: 0}, pcie: {header: 0}, network: {header: 0}}";

TEST_CASE("every algorithm runs 0 B, 1 B and 65,537 B at every fidelity") {
  for (const Algorithm& algorithm : all_algorithms()) {
    for (const Op op : algorithm.ops) {
      for (const std::string& fidelity : all_fidelities) {
        INFO(std::string(algorithm.name), " ", std::string(name_of(op)), " ", fidelity);
        const std::string platform =
            algorithm.name == "torus" ? "platform: tpu_torus\nnodes: 3\n" : "platform: hgx_h100\n";
        const Scenario scenario =
            scenario_from(platform + collective(fmt::format("op: {}, algorithm: {}, size: [0, 1, 65537]",
                                                            name_of(op), algorithm.name)),
                          {fidelity});
        const std::vector<RunResult> runs = run_scenario(scenario, {});
        CHECK(runs[0].time.value() >= 0.8e-6);
        CHECK(runs[0].channels.empty());
        CHECK(runs[1].time >= runs[0].time);
        CHECK(runs[2].time > runs[1].time);
      }
    }
  }
}

TEST_CASE("byte counts are right at 2^32 + 1 and 2^36") {
  for (const std::int64_t size : {(std::int64_t{1} << 32) + 1, std::int64_t{1} << 36}) {
    for (const auto& row : {std::pair("all_reduce, algorithm: ring", 12),
                            {"all_reduce, algorithm: tree", 12},
                            {"all_reduce, algorithm: double_tree, chunks: 5", 12},
                            {"all_reduce, algorithm: two_shot", 12},
                            {"all_reduce, algorithm: one_shot", 42},
                            {"all_reduce, algorithm: nvls", 8},
                            {"all_gather", 6},
                            {"reduce_scatter", 6},
                            {"all_to_all", 6},
                            {"broadcast, chunks: 5", 6},
                            {"reduce, chunks: 5", 6},
                            {"send_recv", 7}}) {
      for (const std::string& fidelity : all_fidelities) {
        INFO(std::string(row.first), " ", size, " ", fidelity);
        const std::string scenario = star(7, "bandwidth: 100GB/s, payload: 16MiB") +
                                     collective(fmt::format("size: {}, op: {}", size, row.first));
        CHECK(sent_by_gpus(simulate(scenario, {fidelity})) == size * row.second);
      }
    }
  }
}

TEST_CASE("algorithms on one switch follow their closed forms") {
  const double alpha = 2e-6;
  const double whole = 8e6 / 10e9;
  for (const auto& row : {std::pair("all_reduce, algorithm: halving_doubling", 6 * alpha + 1.75 * whole),
                          {"all_reduce, algorithm: two_shot", 2 * alpha + 1.75 * whole},
                          {"all_reduce, algorithm: one_shot", alpha + 7 * whole},
                          {"all_reduce, algorithm: nvls", alpha + 1.125 * whole},
                          {"all_gather", 7 * alpha + 0.875 * whole},
                          {"all_to_all", alpha + 0.875 * whole},
                          {"all_to_all, algorithm: pairwise", 7 * alpha + 0.875 * whole},
                          {"broadcast, chunks: 10, root: 3", 16 * (alpha + whole / 10)},
                          {"broadcast, algorithm: nvls", alpha + whole},
                          {"reduce, algorithm: nvls", alpha + whole},
                          {"reduce, algorithm: tree", 3 * (alpha + whole)},
                          {"send_recv", alpha + whole}}) {
    for (const std::string& fidelity : all_fidelities) {
      INFO(std::string(row.first), " ", fidelity);
      const std::string wire = "bandwidth: 10GB/s, latency: 100ns, software_overhead: 1800ns, payload: 1000B";
      CHECK(simulate(star(8, wire) + collective(std::string("size: 8MB, op: ") + row.first), {fidelity})
                .seconds() == near(row.second, 0.005));
    }
  }
}

TEST_CASE("a pipelined double tree nears twice the buffer's time on the wire") {
  const Simulated run = simulate(
      star(16, "bandwidth: 10GB/s") + collective("op: all_reduce, size: 1GB, algorithm: double_tree"),
      {"fidelity=analytic"});
  CHECK(run.seconds() == near(0.2, 0.02));
}

TEST_CASE("AR-7: a flat ring over two servers, and over three on the rails") {
  for (const std::string& fidelity : all_fidelities) {
    const std::string scenario = "platform: hgx_h100\nnodes: 2\n" + collective("op: all_reduce, size: 10KiB");
    // Packets are stored once at each NIC.
    const double tolerance = fidelity == "fidelity=packet" ? 0.01 : 1e-5;
    CHECK(simulate(scenario, {fidelity, no_header}).seconds() == near(113.184e-6, tolerance));
    CHECK(simulate(scenario, {fidelity, no_header, "nodes=3"}).seconds() ==
          near(46 * (3.76e-6 + 427 / 50e9), tolerance));
  }
}

TEST_CASE("channels fill every rail and every link of a mesh") {
  const std::string ring = collective("op: all_reduce, size: 960MB, channels: auto");
  const Overrides plain{"fidelity=analytic", no_header, "platform.scale.alpha=0.000001"};
  CHECK(simulate("platform: hgx_h100\nnodes: 4\n" + ring, plain).collective.value().busbw.value() ==
        near(400e9, 1e-3));
  CHECK(simulate("platform: dgx1_v100\n" + ring, plain).collective.value().busbw.value() ==
        near(150e9, 1e-3));
  CHECK(simulate("platform: dgx1_p100\n" + ring, plain).collective.value().busbw.value() == near(80e9, 1e-3));
}

TEST_CASE("on one mesh, hierarchical is the ring") {
  const std::string scenario = "platform: dgx1_v100\n" + collective("op: all_reduce, size: 2MiB");
  CHECK(simulate(scenario, {"workload.algorithm=hierarchical"}).seconds() ==
        near(simulate(scenario).seconds()));
}

TEST_CASE("a hierarchical all-reduce sends an eighth over each rail") {
  for (const std::string& fidelity : all_fidelities) {
    const Simulated run = simulate(
        "platform: hgx_h100\nnodes: 2\n" + collective("op: all_reduce, size: 16MB, algorithm: hierarchical"),
        {fidelity, no_header});
    CHECK(run.seconds() == near(14 * (0.822e-6 + 2e6 / 450e9) + 2 * (3.76e-6 + 1e6 / 50e9), 0.01));
    CHECK(run.link("nic3 -> leaf3").payload.value() == 2'000'000);
  }
}

TEST_CASE("in-switch merging neither deadlocks nor loses data behind small buffers and other traffic") {
  const Simulated run =
      simulate(star(5, "bandwidth: 10GB/s, latency: 300ns, payload: 1000B, buffer: 2KB") + R"(
stack: ideal
workload:
  kind: concurrent
  workloads:
    - {kind: collective, op: all_reduce, size: 1MB, algorithm: nvls}
    - {kind: traffic, pattern: uniform, size: 20KB, messages: 10}
)");
  CHECK(sent_by_gpus(run) == 6'000'000 + 5 * 200'000);
}

}  // namespace
}  // namespace icsim::test
