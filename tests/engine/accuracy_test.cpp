#include <algorithm>

#include <fmt/core.h>

#include "engine/agreement.hpp"
#include "engine/seeded_cases.hpp"

// The default against --exact.
namespace icsim::test {
namespace {

struct Errors {
  std::vector<double> finishes;
  std::vector<double> stall_shares;
  std::vector<double> event_ratios;

  void compare(const std::string& scenario) {
    INFO(scenario);
    const Simulated exact = simulate(scenario, {}, {.exact = true});
    const Simulated fast = simulate(scenario);
    const auto first = std::ssize(finishes);
    if (exact.transfers.empty()) finishes.push_back(std::abs(fast.time / exact.time - 1));
    for (std::size_t i = 0; i < exact.transfers.size(); ++i)
      finishes.push_back(std::abs(fast.finish(i) / exact.finish(i) - 1));
    CHECK(*std::max_element(finishes.begin() + first, finishes.end()) < 0.05);
    for (const ChannelUse& use : exact.channels) {
      const ChannelUse* same = fast.use_of(use.channel);
      stall_shares.push_back(
          std::abs((same != nullptr ? same->stalled / fast.time : 0) - use.stalled / exact.time));
    }
    CHECK(sent_by_gpus(fast) == sent_by_gpus(exact));
    event_ratios.push_back(static_cast<double>(exact.engine.events) /
                           static_cast<double>(fast.engine.events));
  }

  void check(std::string_view name) const {
    fmt::print(
        "{}: {} cases; finish error p99 {:.3f} %, worst {:.3f} %; stall share error p99 {:.3f} points; "
        "median {:.1f} times fewer events\n",
        name, event_ratios.size(), 100 * quantile(finishes, 0.99), 100 * quantile(finishes, 1),
        100 * quantile(stall_shares, 0.99), quantile(event_ratios, 0.5));
    CHECK(quantile(finishes, 0.99) < 0.01);
    CHECK(quantile(stall_shares, 0.99) < 0.02);
  }
};

std::string random_collective(Dice& dice) {
  const char* what =
      dice.pick({"all_reduce", "all_reduce, algorithm: tree", "all_reduce, algorithm: halving_doubling",
                 "all_reduce, algorithm: direct", "all_reduce, algorithm: double_tree, chunks: 4",
                 "all_gather, channels: 2", "all_to_all", "all_to_all, skew: 1", "broadcast, chunks: 5"});
  return fmt::format("stack: ideal\nworkload: {{kind: collective, size: {}, op: {}}}\n",
                     dice.between(1000, 6'000'000), what);
}

TEST_CASE("shortcuts keep the answer on random platforms and workloads" * is_long) {
  Errors errors;
  for (unsigned seed = 0; seed < seeds(60); ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    const std::string fault =
        seed % 5 == 0
            ? fmt::format("events: [{{at: {}us, link: [gpu0, leaf], speed: 0.5}}]\n", dice.between(0, 400))
            : "";
    errors.compare(platform.yaml + fault +
                   (seed % 2 == 0 ? random_collective(dice)
                                  : transfers_yaml(random_transfers(dice, platform.gpus, dice.between(1, 8),
                                                                    12'000'000))));
  }
  errors.check("random platforms");
}

TEST_CASE("shortcuts keep the answer under PFC and each kind of routing" * is_long) {
  const unsigned cases = seeds(60) / 6;
  for (const char* multipath : {"stripe", "hash", "spray", "adaptive"}) {
    Errors errors;
    unsigned approximate = 0;
    for (unsigned seed = 0; seed < cases; ++seed) {
      Dice dice(seed);
      const std::string scenario = flows_on_ethernet(dice, multipath);
      simulate(scenario).approximate.empty() ? errors.compare(scenario) : static_cast<void>(++approximate);
    }
    errors.check(fmt::format("Ethernet, {} ({} more approximate)", multipath, approximate));
    CHECK(approximate * 10 <= cases);
  }
}

TEST_CASE("contended flows on a two-level tree take 20 times fewer events" * is_long) {
  Errors errors;
  for (unsigned seed = 0; seed < seeds(60) / 8; ++seed) {
    Dice dice(seed);
    std::vector<RandomTransfer> flows = random_transfers(dice, 16, 12, 180'000'000);
    for (RandomTransfer& flow : flows)
      flow = {flow.from, flow.to, flow.bytes + 20'000'000, dice.between(0, 4'000'000)};
    errors.compare(fmt::format(R"(
platform:
  link_types: {{wire: {{bandwidth: 25GB/s, latency: 250ns, payload: {}, header: 32B}}}}
  devices: {{gpu: {{kind: gpu, count: 16}}, leaf: {{kind: switch, count: 4}}, spine: {{kind: switch}}}}
  links: [{{between: [gpu, leaf], type: wire, wiring: in_order}}, {{between: [leaf, spine], type: wire, count: 2}}]
)",
                               dice.pick({"1KiB", "2KiB", "4KiB"})) +
                   transfers_yaml(flows));
  }
  errors.check("contended flows");
  CHECK(quantile(errors.event_ratios, 0.5) >= 20);
}

TEST_CASE("rates follow backlogs that swing and never settle" * is_long) {
  // These are the flows of the benchmark's seed 0. A change of 1 % in the latency moves a tenth of their
  // finishes under --exact by over 1 %, and rates at the point of balance would move a tenth by over 7 %.
  int state = 0;
  const auto draw = [&](int range) { return (state = (state * 75 + 74) % 65537) % range; };
  std::string scenario = R"(
platform:
  link_types: {wire: {bandwidth: 100Gb/s, latency: 1us, payload: 4096B, header: 64B, buffer: 62400B}}
  devices: {gpu0: {kind: gpu}}
  cluster: {network: {topology: fat_tree, type: wire, ports: 6, switch: {multipath: hash}}}
nodes: 54
workload:
  kind: transfers
  transfers:
)";
  for (int flow = 0; flow < 120; ++flow) {
    const int from = draw(54);
    const int to = (from + 1 + draw(53)) % 54;
    const int megabytes = 20 + draw(61);
    scenario += fmt::format("    - {{from: gpu{}, to: gpu{}, size: {}MB, at: {}us}}\n", from, to, megabytes,
                            draw(2000));
  }
  const Simulated exact = simulate(scenario, {}, {.exact = true});
  const Simulated fast = simulate(scenario);
  std::vector<double> errors;
  errors.reserve(exact.transfers.size());
  for (std::size_t i = 0; i < exact.transfers.size(); ++i)
    errors.push_back(std::abs(fast.finish(i) / exact.finish(i) - 1));
  CHECK(fast.engine.parts_by_packets == 0);
  CHECK(quantile(errors, 0.9) < 0.03);
  REQUIRE(fast.approximate.size() == 1);
  check_contains(fast.approximate.front(), "filled and emptied in turn");
}

TEST_CASE("components, rates and the memo agree with every packet moved" * is_long) {
  struct Kind {
    const char* name;
    std::string (*draw)(Dice&);
    unsigned one_in;
  };
  Agreement all;
  for (const Kind& kind :
       {Kind{"flows on three levels", flows_on_three_levels, 12},
        Kind{"flows on two levels", flows_on_two_levels, 3}, Kind{"uneven all-to-alls", uneven_all_to_all, 8},
        Kind{"flows between nodes", flows_between_nodes, 8},
        Kind{"overlapping collectives", overlapping_collectives, 8}, Kind{"small steps", small_step, 5}}) {
    Agreement some;
    for (unsigned seed = 0; seed < seeds(60) / kind.one_in; ++seed) {
      Dice dice(seed);
      some.compare(kind.draw(dice));
    }
    some.print(kind.name);
    // A kind that only packets had moved would prove nothing of the rates.
    CHECK(some.methods.parts_by_rates > 0);
    all.take_in(some);
  }
  all.print("all");
  CHECK(quantile(all.finishes, 0.99) < 0.02);
  CHECK(quantile(all.whole_times, 0.99) < 0.01);
  CHECK(quantile(all.stall_shares, 0.99) < 0.03);
  CHECK(all.share_of_same_roots() >= 0.95);
  for (const std::int64_t count :
       {all.methods.parts_by_packets, all.methods.skips, all.methods.parts_folded, all.methods.rounds_reused})
    CHECK(count > 0);
}

TEST_CASE("rates that stand in for unaffordable packets are closer than max-min sharing" * is_long) {
  for (const char* change :
       {"platform.link_types.wire.buffer=0.5xBDP", "platform.cluster.network.switch.queueing=fifo"}) {
    std::vector<double> of_rates;
    std::vector<double> of_max_min;
    for (unsigned seed = 0; seed < seeds(60) / 10; ++seed) {
      Dice dice(seed);
      const std::string scenario = flows_on_two_levels(dice);
      const Simulated exact = simulate(scenario, {change}, {.exact = true});
      const Simulated rates = simulate(scenario, {change}, {.limits = {.packet_events = 0}});
      const Simulated max_min = simulate(scenario, {change, "fidelity=flow"});
      CHECK_FALSE(rates.approximate.empty());
      for (std::size_t i = 0; i < exact.transfers.size(); ++i) {
        of_rates.push_back(std::abs(rates.finish(i) / exact.finish(i) - 1));
        of_max_min.push_back(std::abs(max_min.finish(i) / exact.finish(i) - 1));
      }
    }
    fmt::print(
        "rates with {}: {} cases; finish error median {:.1f} %, p99 {:.0f} %; max-min's median {:.1f} %\n",
        change, seeds(60) / 10, 100 * quantile(of_rates, 0.5), 100 * quantile(of_rates, 0.99),
        100 * quantile(of_max_min, 0.5));
    CHECK(quantile(of_rates, 0.5) < quantile(of_max_min, 0.5));
  }
}

}  // namespace
}  // namespace icsim::test
