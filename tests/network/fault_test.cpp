#include <fmt/core.h>

#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string fault_wire = "bandwidth: 10GB/s, latency: 10ns, payload: 1KB";
const std::string one_transfer = transfers_yaml({{0, 1, 10'000'000}});

TEST_CASE("a link slows, fails and returns") {
  for (const std::string& fidelity : all_fidelities) {
    CAPTURE(fidelity);
    const auto run_with = [&](const std::string& events) {
      return simulate(star(2, fault_wire) + one_transfer, {fidelity, "events=[" + events + "]"});
    };
    CHECK(run_with("{at: 400us, link: [gpu1, sw], speed: 0.5}").seconds() == near(1600e-6, 1e-3));
    const Simulated outage =
        run_with("{at: 400us, link: [gpu0, sw], state: down}, {at: 700us, link: [sw, gpu0], state: up}");
    CHECK(outage.seconds() == near(1300e-6, 1e-3));
    CHECK(outage.link("sw -> gpu1").payload.value() == 10'000'000);
    CHECK(outage.link("sw -> gpu1").busy.value() == near(1e-3, 1e-3));
  }
}

TEST_CASE("one dead NVLink costs an eighteenth, and a dead switch its share") {
  for (const std::string& fidelity : all_fidelities) {
    CAPTURE(fidelity);
    const auto time_with = [&](const std::string& event) {
      return simulate("platform: hgx_h100\n" + transfers_yaml({{0, 1, 80'000'000}}),
                      {fidelity, "events=[" + event + "]"})
          .seconds();
    };
    CHECK(time_with("{link: [gpu0, nvswitch0], state: down, count: 1}") == near(200e-6 * 18 / 17, 3e-3));
    CHECK(time_with("{at: 100us, device: nvswitch1, state: down}") == near(100e-6 + 100e-6 * 18 / 13, 3e-3));
    // With no NVLink left, the other half goes over PCIe, through the socket's 57.6 GB/s.
    CHECK(time_with("{at: 100us, link: [gpu0, nvswitch], state: down}") ==
          near(100e-6 + 40e6 / 57.61e9, 3e-3));
  }
}

TEST_CASE("a torus goes the long way round a broken link") {
  const Simulated run = simulate("platform: tpu_torus\nevents: [{link: [gpu0, gpu1], state: down}]\n" +
                                 transfers_yaml({{0, 1, 100'000}}));
  CHECK(run.link("gpu3 -> gpu2").payload.value() == 100'000);
}

TEST_CASE("a partition exits 3 and names the pair") {
  for (const std::string& fidelity : all_fidelities) {
    const auto run = [&] {
      simulate(star(2, fault_wire) + one_transfer,
               {fidelity, "events=[{at: 5us, device: gpu1, state: down}]"});
    };
    check_contains(error_of(run, ExitStatus::cannot_finish), "partition at 5 µs: gpu0 cannot reach gpu1");
  }
}

TEST_CASE("a slow GPU holds up the step, from when it slows") {
  const auto step_with = [](const std::string& events) {
    return simulate(project_file("scenarios/hgx_h100_tp8.yaml"),
                    {"stack=ideal", "fidelity=analytic", "workload.parallel.tp=1", "events=[" + events + "]"})
        .seconds();
  };
  CHECK(step_with("{gpu: gpu0, speed: 0.5}") == near(2 * 29.3507e-3));
  CHECK(step_with("{at: 10ms, gpu: gpu0, speed: 0.5}, {at: 20ms, gpu: gpu, speed: 1}") == near(34.3507e-3));
}

TEST_CASE(
    "a deadlock prints its cycle, also while other traffic runs, and a second virtual channel ends it") {
  const std::string scenario = project_file("scenarios/deadlock.yaml");
  const std::string cycle = "  sw0 -> sw1\n  sw1 -> sw2\n  sw2 -> sw3\n  sw3 -> sw0\n";
  check_contains(error_of([&] { simulate(scenario); }, ExitStatus::cannot_finish), cycle);
  std::string busy = scenario + "    - {from: a, to: b, size: 900TB}\n";
  busy.insert(busy.find("  links:\n") + 9, "    - {between: [a, b], type: wire}\n");
  check_contains(
      error_of(
          [&] { simulate(busy, {"platform.devices={a: {kind: cpu}, b: {kind: cpu}}"}, {.exact = true}); },
          ExitStatus::cannot_finish),
      cycle);
  CHECK(simulate(scenario, {"platform.link_types.wire.virtual_channels=2"}).transfers.size() == 4);
}

TEST_CASE("the victim of congestion is named, with the port at the root") {
  const Simulated run = simulate(project_file("scenarios/congestion_victim.yaml"));
  REQUIRE(run.victims.size() == 1);
  CHECK(run.victims[0].task == "10 MB from gpu1 to gpu5");
  CHECK(run.platform->channel_name(run.victims[0].root) == "right -> gpu4");
  CHECK(run.platform->channel_name(run.link("gpu1 -> left").causes.at(0).root) == "right -> gpu4");
}

TEST_CASE("random faults lose no byte") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const RandomPlatform platform = random_platform(dice);
    const std::vector<RandomTransfer> transfers = random_transfers(dice, platform.gpus, 6, 300'000);
    const int at = dice.between(0, 9000);
    const std::string events = fmt::format(
        "events: [{{at: {0}ns, device: {1}, state: down}}, {{at: {2}ns, link: [gpu1, leaf], speed: 0.3}}, "
        "{{at: {3}ns, device: {1}, state: up}}]\n",
        at, dice.pick({"spine0", "leaf0", "gpu0"}), dice.between(0, 9000), at + dice.between(1, 9000));
    for (const std::string& fidelity : all_fidelities) {
      INFO(seed, " ", fidelity, "\n", platform.yaml, events, transfers_yaml(transfers));
      const Simulated run =
          simulate(platform.yaml + events + transfers_yaml(transfers), {fidelity}, {.timeline = true});
      double missing = 0;
      for (const RandomTransfer& transfer : transfers) missing += transfer.bytes;
      for (const ChannelUse& use : run.channels) {
        missing -= run.platform->channel_name(use.channel).starts_with("gpu") ? use.payload.real() : 0;
        CHECK(use.busy + use.stalled <= run.time * (1 + 1e-9));
      }
      CHECK(missing == 0);
    }
  }
}

}  // namespace
}  // namespace icsim::test
