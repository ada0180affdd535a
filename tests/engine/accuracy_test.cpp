#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "support/random_platform.hpp"
#include "support/simulate.hpp"

// The default against --exact. ICSIM_SEEDS asks for more cases than CI has time for.
namespace icsim::test {
namespace {

unsigned seeds(unsigned unless_asked) {
  const char* asked = std::getenv("ICSIM_SEEDS");
  return asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : unless_asked;
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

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

TEST_CASE("contended flows on a two-level tree take 20 times fewer events") {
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

}  // namespace
}  // namespace icsim::test
