#include <cmath>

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
  return star(4, "bandwidth: 100GB/s, latency: 1us", "reduces: false") +
         fmt::format(
             "  software:\n"
             "    nccl: {{kernel: 0us, launch: 0us, copy_rate: 900TB/s, link_efficiency: 1}}\n"
             "    ll: {0}\n"
             "    simple: {0}\n"
             "fidelity: analytic\nworkload: {{kind: collective, {1}}}\n",
             "{latency: 0us, slice_cost: 0us, channel_rate: 900TB/s}", keys);
}

TEST_CASE("with software that costs nothing, NCCL's ring keeps its links busy") {
  // Each of the 6 steps moves two slices of 5 us, and one is on the wire while the other crosses the switch.
  const std::string ring = with_bare_software("op: all_reduce, size: 4MB, algorithm: ring, protocol: simple");
  const double whole = 12 * 5e-6 + 2e-6;
  CHECK(simulate(ring).seconds() == near(whole, 1e-3));

  SUBCASE("a kernel costs once, and so does a latency that the other slice hides") {
    CHECK(simulate(ring, {"platform.software.nccl.kernel=7us", "platform.software.simple.latency=2us"})
              .seconds() == near(7e-6 + 2e-6 + whole, 1e-3));
  }
  SUBCASE("a longer latency costs in each step") {
    CHECK(simulate(ring, {"platform.software.simple.latency=13us"}).seconds() ==
          near(6 * (13e-6 + 5e-6 + 2e-6) + 5e-6, 1e-3));
  }
  SUBCASE("channels limit the rate") {
    const Simulated run =
        simulate(ring, {"workload.channels=2", "platform.software.simple.channel_rate=10GB/s"});
    CHECK(run.seconds() == near(6e6 / 20e9 + 2e-6, 1e-3));
    CHECK(run.limit.kind == Limit::Kind::channels);
  }
  SUBCASE("a link and blocks that are equally fast take the fourth root of 2 times as long as either") {
    CHECK(simulate(ring, {"workload.channels=2", "platform.software.simple.channel_rate=50GB/s"}).seconds() ==
          near(60e-6 * 1.189207 + 2e-6, 1e-3));
  }
  SUBCASE("LL passes each chunk of 32 KiB on as it comes, so only the hop's latency counts") {
    CHECK(simulate(ring, {"workload.size=128MiB", "workload.protocol=LL", "workload.channels=1",
                          "platform.software.ll.latency=98us"})
              .seconds() == near(6 * 1024 * 100e-6, 2e-3));
  }
  SUBCASE("one thread launches for each GPU in turn, and a graph not at all") {
    const std::string cost = "platform.software.nccl.launch=100us";
    CHECK(simulate(ring, {cost}).seconds() == near(100e-6));
    CHECK(simulate(ring, {cost, "launch=one_thread"}).seconds() == near(400e-6));
    CHECK(simulate(ring, {cost, "launch=graph"}).seconds() == near(whole, 1e-3));
  }
}

TEST_CASE("a chain takes its first chunk through every hop, and then the rest at the link's rate") {
  const double chunk = 512 * 1024 / 100e9;
  const std::string chain = with_bare_software("op: broadcast, size: 8MiB, protocol: simple, channels: 1");
  for (const std::string& fidelity : all_fidelities) {
    for (const bool exact : {false, true})
      CHECK(simulate(chain, {fidelity}, {.exact = exact}).seconds() ==
            near(3 * (2e-6 + chunk) + 15 * chunk, 2e-3));
  }
}

TEST_CASE("a connection sends its eight slots once in each round trip") {
  const double slot = 2 * 32 * 1024 / 100e9;
  const double round_trip = 98e-6 + slot + 2e-6 + 2e-6;
  CHECK(simulate(with_bare_software("op: broadcast, size: 8MiB, protocol: LL, channels: 1, ranks: 2"),
                 {"platform.software.ll.latency=98us"})
            .seconds() == near(98e-6 + 31 * round_trip + 8 * slot + 2e-6, 1e-3));
}

TEST_CASE("the worked example of docs/stacks.md holds") {
  const double slice = 256 * mebibyte / (8 * 24 * 2);
  const double block = 4.47e-6 + slice / 49.6e9;
  const double link = 24 * slice / 400e9 / 0.905;
  const double sending = std::pow(std::pow(block, 4) + std::pow(link, 4), 0.25);
  const double opening = 3.87e-6 + 2 * slice / 17.2e9;
  const Simulated run = simulate(on_hgx("op: all_gather, size: 256MiB"));
  CHECK(method_of(run) == "ring Simple 24");
  CHECK(run.seconds() == near(opening + 14 * sending + 2.5e-6, 2e-3));
}

TEST_CASE("small sends take LL inside a node, and Simple across the network, one remote peer after another") {
  const std::string exchange = "op: all_to_all, size: 1KiB";
  check_contains(method_for(on_hgx(exchange)), "direct LL ");
  check_contains(method_for(on_hgx(exchange, 2)), "direct Simple ");
  const auto time_with = [&](const std::string& latency) {
    return simulate(on_hgx(exchange, 2), {"platform.software.send.network_latency=" + latency}).seconds();
  };
  CHECK(time_with("15us") - time_with("5us") == near(8 * 10e-6, 1e-3));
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

  CHECK(simulate(ring + "events: [{at: 0s, link: [gpu0, nvswitch1], state: down}]").seconds() ==
        near(on_wire * 18 / 13, 0.06));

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

TEST_CASE("vLLM takes its peer kernel, then the switch, then NCCL") {
  const auto method = [](const std::string& keys, std::size_t nodes = 1) {
    return method_for(on_hgx(keys, nodes), {"stack=vllm"});
  };
  CHECK(method("op: all_reduce, size: 128KiB") == "one_shot - 1");
  CHECK(method("op: all_reduce, size: 256KiB") == "multimem - 1");
  CHECK(method("op: all_reduce, size: 64MiB") == "multimem - 1");
  CHECK(method("op: all_reduce, size: 1MiB, ranks: 4") == "two_shot - 1");
  CHECK(method("op: all_reduce, size: 1KiB, ranks: 6") == "one_shot - 1");
  for (const int ranks : {3, 5, 7})
    CHECK(method(fmt::format("op: all_reduce, size: 1KiB, ranks: {}", ranks)) == "ring LL 1");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1MiB"), {"stack=vllm", "platform=dgx_a100"}) ==
        "two_shot - 1");
  CHECK(method("op: all_reduce, size: 4MiB, ranks: 2") == "one_shot - 1");
  CHECK(method("op: all_reduce, size: 1GiB") == "nvls Simple 16");
  CHECK(method("op: all_gather, size: 1KiB") == "ring LL 1");
  CHECK(method("op: all_reduce, size: 1KiB", 2) == "double_tree LL 1");
  CHECK(method_for(on_hgx("op: all_reduce, size: 1KiB"), {"stack=vllm", "platform=dgx1_v100"}) ==
        "ring LL 1");
}

TEST_CASE("every operation runs on every bundled platform, and no faster than its bytes allow" * is_long) {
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

TEST_CASE("retired figures load with one warning, and change nothing") {
  const std::string sum = on_hgx("op: all_reduce, size: 64MiB");
  const Simulated run =
      simulate(sum, {"platform.software.nccl.jitter=0.9", "platform.software.nvls.exposure=1"});
  CHECK(run.time == simulate(sum).time);
  REQUIRE(run.warnings.size() == 1);
  check_contains(run.warnings.front(), ": software.nccl.jitter");
  check_contains(run.warnings.front(), "software.nvls.exposure no longer act");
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
