#include <map>

#include "icsim/report/result_json.hpp"
#include "icsim/report/trace.hpp"
#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

void check_bytes_are_conserved(const Simulated& run, const std::vector<RandomTransfer>& transfers) {
  std::map<DeviceId, std::int64_t> gained;
  for (const ChannelUse& use : run.channels) {
    const Channel& channel = run.platform->channel(use.channel);
    gained[channel.from] -= use.payload.value();
    gained[channel.to] += use.payload.value();
  }
  for (const RandomTransfer& transfer : transfers) {
    gained[transfer.from] += transfer.bytes;
    gained[transfer.to] -= transfer.bytes;
  }
  for (const auto& device : gained) CHECK(device.second == 0);
}

void check_link_accounts(const Simulated& run, const ChannelUse& use) {
  const Channel& channel = run.platform->channel(use.channel);
  INFO(run.platform->channel_name(use.channel));
  CHECK(use.peak_buffered <= channel.buffer.value_or(max_size));
  CHECK(use.peak_in_flight <= channel.buffer.value_or(max_size));
  CHECK(use.busy.value() >=
        (use.payload / (channel.spec->bandwidth * channel.count)).value() * 0.999 - 1e-10);

  // The timeline is kept apart from the counters: its gaps are the idle time.
  TimeSplit drawn;
  Seconds idle = run.time;
  for (const Span& span : use.spans) {
    drawn += span.split;
    CHECK(span.split.total().value() <= (span.end - span.start).value() + 1e-12);
    idle -= span.split.total();
  }
  CHECK(idle.value() >= -1e-12);
  CHECK((use.busy + use.stalled + idle).value() == near(run.seconds(), 1e-6));
  CHECK(drawn[Activity::stall].value() == near(use.stalled.value(), 1e-6));
  Seconds explained;
  for (const StallCause& cause : use.causes) explained += cause.time;
  CHECK(explained.value() == near(use.stalled.value(), 1e-6));
}

// A packet run ends by checking that every packet arrived and all credit came back, and fails otherwise.
TEST_CASE("contended runs on random platforms keep their accounts" * is_long) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    const std::vector<RandomTransfer> transfers =
        random_transfers(dice, platform.gpus, dice.between(1, 12), 300'000);
    for (const std::string& fidelity : all_fidelities) {
      INFO("seed ", seed, " ", fidelity, "\n", platform.yaml, transfers_yaml(transfers));
      const Simulated run =
          simulate(platform.yaml + transfers_yaml(transfers), {fidelity}, {.timeline = true});
      check_bytes_are_conserved(run, transfers);
      for (const ChannelUse& use : run.channels) check_link_accounts(run, use);
      CHECK(run.split.total().value() == near(run.seconds(), 1e-9));
    }
  }
}

TEST_CASE("the fidelities agree on one transfer over a random platform" * is_long) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    RandomTransfer transfer = random_transfers(dice, platform.gpus, 1, 1000).front();
    transfer.bytes += 20'000'000;
    const std::string scenario = platform.yaml + transfers_yaml({transfer});
    INFO("seed ", seed, "\n", scenario);
    const double analytic = simulate(scenario, {"fidelity=analytic"}).seconds();
    CHECK(simulate(scenario, {"fidelity=flow"}).seconds() == near(analytic, 0.005));
    CHECK(simulate(scenario, {"fidelity=packet"}).seconds() == near(analytic, 0.01));
  }
}

TEST_CASE("two runs give the same bytes" * is_long) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    const std::string scenario =
        platform.yaml + transfers_yaml(random_transfers(dice, platform.gpus, 10, 200'000));
    for (const std::string& fidelity : all_fidelities) {
      const auto files = [&] {
        const Simulated run = simulate(scenario, {fidelity}, {.timeline = true});
        return result_json({"test", *run.platform, {run}}) + chrome_trace(*run.platform, run);
      };
      const std::string first = files();
      CHECK((files() == first));
    }
  }
}

}  // namespace
}  // namespace icsim::test
