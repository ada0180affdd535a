#include <fmt/format.h>

#include "support/check.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

constexpr double mebibyte = 1 << 20;

std::string on_hgx(const std::string& keys, std::size_t nodes = 1) {
  return fmt::format("platform: hgx_h100\nnodes: {}\nworkload: {{kind: collective, {}}}\n", nodes, keys);
}

std::string method_of(const Simulated& run) {
  const CollectiveResult& how = run.collective.value();
  return fmt::format("{} {} {}", how.algorithm, how.protocol ? name_of(*how.protocol) : "-", how.channels);
}

std::string method_for(const std::string& yaml, Overrides overrides = {}) {
  overrides.emplace_back("fidelity=analytic");
  return method_of(simulate(yaml, overrides));
}

double carried(const Simulated& run, const std::string& from, const std::string& to) {
  double bytes = 0;
  for (const ChannelUse& use : run.channels) {
    const Channel& channel = run.platform->channel(use.channel);
    if (run.platform->device(channel.from).name.starts_with(from) &&
        run.platform->device(channel.to).name.starts_with(to))
      bytes += use.payload.real();
  }
  return bytes;
}

/// Four GPUs 2 us apart at 100 GB/s, whose software costs only what a test adds.
std::string with_bare_software(const std::string& keys) {
  const std::string step = "{latency: 0us, slice_cost: 0us, channel_rate: 900TB/s, exposure: 1}";
  return star(4, "bandwidth: 100GB/s, latency: 1us", "reduces: false") +
         fmt::format(
             "  software:\n"
             "    nccl: {{kernel: 0us, launch: 0us, copy_rate: 900TB/s, link_efficiency: 1, contention: 0, "
             "jitter: 0}}\n"
             "    ll: {{latency: 0us, channel_rate: 900TB/s, exposure: 1}}\n"
             "    simple: {}\n"
             "fidelity: analytic\nworkload: {{kind: collective, {}}}\n",
             step, keys);
}

TEST_CASE("with software that costs nothing, NCCL's ring is the textbook's") {
  const std::string ring = with_bare_software("op: all_reduce, size: 4MB, algorithm: ring, protocol: simple");
  const double step = 2e-6 + 1e6 / 100e9;
  CHECK(simulate(ring).seconds() == near(6 * step, 1e-3));

  SUBCASE("a kernel costs once, and a hop's latency in each step") {
    CHECK(simulate(ring, {"platform.software.nccl.kernel=7us", "platform.software.simple.latency=3us"})
              .seconds() == near(7e-6 + 6 * (step + 3e-6), 1e-3));
  }
  SUBCASE("channels limit the rate") {
    const Simulated run =
        simulate(ring, {"workload.channels=2", "platform.software.simple.channel_rate=10GB/s"});
    CHECK(run.seconds() == near(6 * (2e-6 + 1e6 / 20e9), 1e-3));
    CHECK(run.limit.kind == Limit::Kind::channels);
  }
  SUBCASE("the slot window makes a long hop limit the rate") {
    // A channel waits for the hop once for each of LL's 32 KiB chunks.
    CHECK(simulate(ring, {"workload.size=128MiB", "workload.protocol=LL", "workload.channels=1",
                          "platform.software.ll.latency=98us", "platform.software.ll.exposure=0"})
              .seconds() == near(6 * 1024 * 100e-6, 1e-3));
  }
  SUBCASE("one thread launches for each GPU in turn, and a graph not at all") {
    const std::string cost = "platform.software.nccl.launch=100us";
    CHECK(simulate(ring, {cost}).seconds() == near(100e-6));
    CHECK(simulate(ring, {cost, "launch=one_thread"}).seconds() == near(400e-6));
    CHECK(simulate(ring, {cost, "launch=graph"}).seconds() == near(6 * step, 1e-3));
  }
}

TEST_CASE("a chain takes its first chunk through every hop, and then the rest at the link's rate") {
  const double chunk = 512 * 1024 / 100e9;
  CHECK(simulate(with_bare_software("op: broadcast, size: 8MiB, protocol: simple, channels: 1")).seconds() ==
        near(3 * (2e-6 + chunk) + 2e-6 + 15 * chunk, 1e-3));
}

TEST_CASE("the choice follows NCCL's own estimates") {
  // For two H100s it prints 7.8 us and 141 GB/s for LL, and 15.2 us and 360 GB/s for Simple: a tie at 1.715
  // MB.
  CHECK(method_for(on_hgx("op: all_reduce, ranks: 2, size: 1.70MB")) == "ring LL 24");
  CHECK(method_for(on_hgx("op: all_reduce, ranks: 2, size: 1.73MB")) == "ring Simple 24");
  CHECK(method_for(on_hgx("op: all_reduce, size: 64KiB")) == "ring LL 2");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1GiB")) == "nvls Simple 16");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1KiB", 2)) == "double_tree LL 1");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1GiB", 2)) == "nvls_tree Simple 16");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1GiB"), {"platform=dgx_a100"}) == "ring Simple 24");
  CHECK(method_for(on_hgx("op: all_gather, size: 1GiB"), {"platform=hgx_b200"}) == "ring Simple 32");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1GiB, protocol: LL128")) == "ring LL128 24");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1GiB, algorithm: tree, channels: 4")) ==
        "double_tree Simple 4");
}

TEST_CASE("the links carry each algorithm's bytes, with the protocol's flags") {
  const auto sent = [](const std::string& keys) {
    return carried(simulate(on_hgx("size: 64MiB, " + keys)), "gpu", "") / 8 / (64 * mebibyte);
  };
  CHECK(sent("op: all_reduce, algorithm: ring, protocol: simple") == near(1.75));
  CHECK(sent("op: all_reduce, algorithm: ring, protocol: LL") == near(3.5));
  CHECK(sent("op: all_gather, protocol: LL128") == near(0.875 * 128 / 120));
  CHECK(sent("op: all_reduce, algorithm: tree, protocol: simple") == near(1.75));
  CHECK(sent("op: all_reduce, algorithm: nvls") == near(1.125));
  CHECK(sent("op: all_to_all") == near(0.875));
  CHECK(sent("op: reduce") == near(0.875));

  const auto between_nodes = [](const std::string& keys) {
    return carried(simulate(on_hgx("size: 96MiB, protocol: simple, " + keys, 3)), "nic", "leaf") /
           (96 * mebibyte);
  };
  CHECK(between_nodes("op: all_reduce, algorithm: ring") == near(3 * 2 * 23.0 / 24));
  CHECK(between_nodes("op: all_reduce, algorithm: tree") == near(2 * 2));
  CHECK(between_nodes("op: all_reduce, algorithm: nvls_tree") == near(2 * 2));
  CHECK(between_nodes("op: all_to_all") == near(16));
}

TEST_CASE("with PXN an all-to-all stays on its rails") {
  const std::string exchange = on_hgx("op: all_to_all, size: 1MiB", 2);
  const Overrides small_switches{"platform.cluster.network.ports=8"};
  CHECK(carried(simulate(exchange, small_switches), "leaf", "spine") == 0);
  CHECK(carried(simulate(exchange, {small_switches[0], "stack=ideal"}), "leaf", "spine") > 0);
}

TEST_CASE("buffers, faults and other traffic change NCCL's time") {
  const std::string ring = on_hgx("op: all_reduce, size: 256MiB, algorithm: ring");
  const double healthy = simulate(ring).seconds();
  const double on_wire = 1.75 * 256 * mebibyte / 400e9;

  const Simulated starved = simulate(ring, {"platform.link_types.nvlink.buffer=2880B"});
  CHECK(starved.limit.kind == Limit::Kind::buffer);
  // Ten packets a round trip of 311.52 ns.
  CHECK(starved.seconds() == near(on_wire * 311.52 / 115.2, 0.2));

  CHECK(simulate(ring + "events: [{at: 0s, link: [gpu0, nvswitch1], state: down}]").seconds() / healthy ==
        near(18.0 / 13, 0.06));

  const Simulated shared = simulate(
      "platform: hgx_h100\nworkload: {kind: concurrent, workloads: [{kind: collective, op: all_reduce, size: "
      "256MiB, algorithm: ring},"
      " {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 2GB}]}]}");
  CHECK(shared.parts[0].finish.value() / healthy == near(2, 0.15));
}

TEST_CASE("fidelities and shortcuts agree under NCCL" * is_long) {
  for (const std::string keys : {"op: all_reduce, size: 32MiB", "op: all_reduce, size: 1MiB",
                                 "op: all_to_all, size: 16MiB", "op: all_gather, size: 16MiB"}) {
    for (const std::size_t nodes : {1, 2}) {
      CAPTURE(keys);
      CAPTURE(nodes);
      const double exact = simulate(on_hgx(keys, nodes), {}, {.exact = true}).seconds();
      for (const std::string& fidelity : all_fidelities)
        CHECK(simulate(on_hgx(keys, nodes), {fidelity}).seconds() == near(exact, 0.03));
    }
  }
}

TEST_CASE("vLLM takes one shot, then two, then NCCL") {
  const auto method = [](const std::string& keys, std::size_t nodes = 1) {
    return method_for(on_hgx(keys, nodes), {"stack=vllm"});
  };
  CHECK(method("op: all_reduce, size: 128KiB") == "one_shot - 1");
  CHECK(method("op: all_reduce, size: 256KiB") == "two_shot - 1");
  CHECK(method("op: all_reduce, size: 4MiB, ranks: 2") == "one_shot - 1");
  CHECK(method("op: all_reduce, size: 1GiB") == "nvls Simple 16");
  CHECK(method("op: all_gather, size: 1KiB") == "ring LL 1");
  CHECK(method("op: all_reduce, size: 1KiB", 2) == "double_tree LL 1");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1KiB"), {"stack=vllm", "platform=dgx1_v100"}) ==
        "ring LL 1");
}

TEST_CASE("every operation runs on every bundled platform, and no faster than its bytes allow") {
  for (const std::string& platform : bundled_names("platform")) {
    for (const std::string_view op : op_names) {
      for (const char* size : {"0B", "1B", "64MB"}) {
        const std::string yaml =
            fmt::format("platform: {}\nfidelity: analytic\nworkload: {{kind: collective, op: {}, size: {}}}",
                        platform, op, size);
        CAPTURE(yaml);
        const Simulated run = simulate(yaml);
        CHECK(run.seconds() > 4e-6);
        CHECK(run.split.total().value() == near(run.seconds()));
        CHECK(run.collective->busbw < Rate(1.8 * 1008e9));
      }
    }
  }
}

TEST_CASE("choices that cannot run are refused, and those with no effect are named") {
  check_contains(
      error_of([] { scenario_from(on_hgx("op: all_reduce, size: 1MB, algorithm: nvls, protocol: LL")); }),
      "test.yaml:3:");
  check_contains(error_of([] {
                   scenario_from(on_hgx("op: all_reduce, size: 1MB"), {"platform.software.nccl.kernal=1us"});
                 }),
                 "'kernel'");
  check_contains(simulate(on_hgx("op: all_reduce, size: 1MB, protocol: LL"), {"stack=ideal"}).warnings.at(0),
                 "'protocol' has no effect");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1MB, algorithm: halving_doubling")) ==
        "halving_doubling Simple 1");
}

}  // namespace

}  // namespace icsim::test
