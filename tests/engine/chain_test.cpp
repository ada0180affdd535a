#include <fmt/core.h>

#include "engine/agreement.hpp"
#include "engine/seeded_cases.hpp"

// Under the real stacks a time and its stalls have one cause, so each change must cost what it is said to.
namespace icsim::test {
namespace {

/// Draws a collective on one node that is long enough for its links to matter.
std::string collective_on_a_node(Dice& dice) {
  const char* platform = dice.pick({"hgx_h100", "hgx_h100", "dgx_a100", "hgx_b200"});
  const char* stack = dice.pick({"nccl", "nccl", "vllm"});
  const char* op = dice.pick({"all_reduce", "all_reduce, algorithm: ring", "all_reduce, algorithm: tree",
                              "all_gather", "reduce_scatter", "broadcast", "all_to_all", "send_recv"});
  const int ranks = dice.pick({2, 4, 8, 8});
  return fmt::format(
      "platform: {}\nstack: {}\nworkload: {{kind: collective, op: {}, ranks: {}, size: {}MiB}}\n", platform,
      stack, op, ranks, dice.pick({32, 64, 256, 1024}));
}

/// Draws a ring of few channels, which leave most of each link unused.
std::string paced_ring(Dice& dice) {
  const char* platform = dice.pick({"hgx_h100", "dgx_a100", "hgx_b200"});
  const char* op = dice.pick({"all_reduce", "all_gather"});
  const int latency = dice.pick({100, 400, 1000});
  return fmt::format(
      "platform: {{base: {}, link_types: {{nvlink: {{latency: {}ns}}}}}}\n"
      "workload: {{kind: collective, op: {}, algorithm: ring, size: 1GiB, channels: {}}}\n",
      platform, latency, op, dice.pick({2, 4, 6}));
}

std::string nvlink_buffer(double bdps) {
  return fmt::format("platform.link_types.nvlink.buffer={}xBDP", bdps);
}

Seconds longest_stall(const Simulated& run) {
  Seconds longest;
  for (const ChannelUse& use : run.channels) longest = std::max(longest, use.stalled);
  return longest;
}

TEST_CASE("a paced ring stalls below its rate times the round trip, and not above" * is_long) {
  for (unsigned seed = 0; seed < seeds(60) / 5; ++seed) {
    Dice dice(seed);
    const std::string ring = paced_ring(dice);
    INFO(ring);
    const Simulated ample = simulate(ring, {nvlink_buffer(4)});
    const ChannelUse& link = ample.link("gpu0 -> nvswitch0");
    const Channel& channel = ample.platform->channel(link.channel);
    // A BDP is the link's whole rate times its round trip, and the ring uses this share of the rate.
    const double share = link.busy / ample.time;
    const double margin = std::max(share / 10, 2 * 288 / channel.bdp().real());
    const Simulated enough = simulate(ring, {nvlink_buffer(share + margin)});
    CHECK(longest_stall(enough) < enough.time * 1e-3);
    CHECK(enough.seconds() == near(ample.seconds(), 2e-3));
    CHECK(simulate(ring, {nvlink_buffer(std::max(share - margin, share / 2))}).seconds() >
          ample.seconds() * 1.01);
  }
}

TEST_CASE("short buffers cost what the critical path says" * is_long) {
  for (unsigned seed = 0; seed < seeds(60) / 2; ++seed) {
    Dice dice(seed);
    const std::string scenario = collective_on_a_node(dice);
    const double buffer = dice.pick({0.15, 0.25, 0.4, 0.6});
    INFO(scenario, buffer);
    const Simulated starved = simulate(scenario, {nvlink_buffer(buffer)});
    const Seconds saved = starved.time - simulate(scenario, {nvlink_buffer(16)}).time;
    CHECK(std::abs((starved.split[Activity::stall] - saved).value()) <=
          (saved * 0.2 + starved.time * 0.005).value());
  }
}

TEST_CASE("an outage costs its length, and a partition is seen at any moment" * is_long) {
  for (unsigned seed = 0; seed < seeds(60) / 2; ++seed) {
    Dice dice(seed);
    const std::string scenario = collective_on_a_node(dice);
    const double healthy = simulate(scenario).seconds();
    // A kernel's opening sends nothing, and a chain's first rank is done before its last.
    const double down = healthy * dice.between(1, 60) / 100;
    const std::string events =
        fmt::format("events:\n- {{at: {:.0f}ns, device: gpu1, state: down}}\n", down * 1e9);
    INFO(scenario, events);
    check_contains(error_of([&] { simulate(scenario + events); }, ExitStatus::cannot_finish), "partition");
    const double length = 20 * healthy;
    const Simulated late =
        simulate(scenario + events +
                 fmt::format("- {{at: {:.0f}ns, device: gpu1, state: up}}\n", (down + length) * 1e9));
    CHECK(late.seconds() - healthy == near(length, 0.03));
  }
}

TEST_CASE("more bandwidth is not slower, and a slowed link does not help" * is_long) {
  for (unsigned seed = 0; seed < seeds(60) / 3; ++seed) {
    Dice dice(seed);
    const std::string scenario = collective_on_a_node(dice);
    INFO(scenario);
    const double healthy = simulate(scenario).seconds();
    CHECK(simulate(scenario, {"platform.scale.bandwidth.nvlink=1.5"}).seconds() <= healthy * 1.001);
    const std::string event = fmt::format("events: [{{at: {:.0f}ns, link: [gpu1, nvswitch0], speed: 0.5}}]\n",
                                          healthy * 1e7 * dice.between(0, 90));
    CHECK(simulate(scenario + event).seconds() >= healthy * 0.999);
  }
}

TEST_CASE("timetables and laps agree with every slice and packet moved" * is_long) {
  Agreement agreement;
  for (unsigned seed = 0; seed < seeds(60) / 3; ++seed) {
    Dice dice(seed);
    agreement.compare(chained_collective(dice));
    if (seed % 2 == 0) agreement.compare(oversubscribed_collective(dice));
  }
  agreement.print("chained collectives");
  CHECK(quantile(agreement.whole_times, 0.99) < 0.01);
  CHECK(quantile(agreement.stall_shares, 0.99) < 0.03);
  CHECK(agreement.share_of_same_roots() >= 0.95);

  const std::string steady =
      "platform: dgx_a100\nworkload: {kind: collective, op: all_reduce, size: 1GiB, channels: 4}";
  const Simulated in_laps = simulate(steady, {nvlink_buffer(0.25)});
  CHECK(in_laps.engine.rounds_reused > 0);
  CHECK(in_laps.seconds() == near(simulate(steady, {nvlink_buffer(0.25)}, {.exact = true}).seconds(), 0.01));
}

/// Each of two nodes has a leaf of its own, and a quarter as many uplinks as NICs.
const std::string few_uplinks = R"(
platform: {base: hgx_h100, cluster: {network: {topology: fat_tree, nodes_per_leaf: 1, oversubscription: 4, switch: {multipath: hash}}}}
nodes: 2
workload: {kind: collective, op: all_gather, size: 8MiB}
)";

TEST_CASE("backlogs that grow from slice to slice stall their links") {
  const Simulated exact = simulate(few_uplinks, {}, {.exact = true});
  REQUIRE(longest_stall(exact) > exact.time / 3);
  const Simulated run = simulate(few_uplinks);
  CHECK(run.approximate.empty());
  CHECK(run.seconds() == near(exact.seconds(), 0.01));
  CHECK(longest_stall(run).value() == near(longest_stall(exact).value(), 0.05));

  const Simulated at_mean_rates = simulate(few_uplinks, {}, {.limits = {.slices = 0}});
  REQUIRE(at_mean_rates.approximate.size() == 1);
  check_contains(at_mean_rates.approximate.front(), "too many slices");
  CHECK(at_mean_rates.seconds() == near(exact.seconds(), 0.15));
  CHECK(longest_stall(at_mean_rates) > longest_stall(exact) / 2);
}

TEST_CASE("sends through shared NICs do not lock into convoys" * is_long) {
  const std::string sends =
      "platform: pcie_8gpu\nnodes: 2\nworkload: {kind: collective, op: all_to_all, size: 8MiB}";
  CHECK(simulate(sends).seconds() == near(simulate(sends, {}, {.exact = true}).seconds(), 0.01));
}

TEST_CASE("a partition is dated by its fault, and not by the data that finds it") {
  const std::string scenario = R"(
platform: hgx_h100
nodes: 2
events: [{at: 730us, device: gpu3, state: down}]
workload: {kind: collective, op: all_gather, size: 256MiB}
)";
  check_contains(error_of([&] { simulate(scenario); }, ExitStatus::cannot_finish), "partition at 730 µs");
}

}  // namespace
}  // namespace icsim::test
