#include <algorithm>

#include <fmt/core.h>

#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

void check_same_counters(const Simulated& fast, const Simulated& exact, double tolerance) {
  CHECK(fast.seconds() == near(exact.seconds(), tolerance));
  CHECK(static_cast<double>(fast.engine.packet_hops) ==
        near(static_cast<double>(exact.engine.packet_hops), 1e-3));
  CHECK(fast.engine.messages == exact.engine.messages);
  REQUIRE(fast.channels.size() == exact.channels.size());
  for (std::size_t i = 0; i < fast.channels.size(); ++i) {
    const ChannelUse& use = fast.channels[i];
    CHECK(use.payload.value() == exact.channels[i].payload.value());
    CHECK(use.busy.value() == near(exact.channels[i].busy.value(), 1e-3));
    CHECK(std::abs((use.stalled - exact.channels[i].stalled) / exact.time) <= tolerance);
    TimeSplit drawn;
    for (const Span& span : use.spans) drawn += span.split;
    CHECK(drawn[Activity::wire].value() == near(use.busy.value()));
    CHECK(drawn[Activity::stall].value() == near(use.stalled.value()));
    CHECK(use.spans.back().end.value() == near(exact.channels[i].spans.back().end.value(), tolerance));
  }
}

Simulated check_against_exact(const std::string& scenario, const Overrides& changes,
                              double tolerance = 2e-3) {
  INFO(scenario);
  Simulated fast = simulate(scenario, changes, {.timeline = true});
  check_same_counters(fast, simulate(scenario, changes, {.exact = true, .timeline = true}), tolerance);
  return fast;
}

TEST_CASE("a long all-reduce costs its hops, not its bytes" * is_long) {
  for (const char* buffer : {"16KiB", "0.5xBDP"}) {
    const std::string change = std::string("platform.link_types.nvlink.buffer=") + buffer;
    const auto run_of = [&](const std::string& size) {
      return simulate("platform: hgx_h100\n" + collective("op: all_reduce, size: " + size), {change});
    };
    CHECK(run_of("4GiB").engine.packet_hops == (std::int64_t{4} << 30) / 256 * 14 * 2);
    CHECK(run_of("4GiB").engine.events < 50'000);
    CHECK(run_of("64GiB").engine.events <= 2 * run_of("1GiB").engine.events);
    const Simulated fast =
        check_against_exact("platform: hgx_h100\n" + collective("op: all_reduce, size: 80MiB"), {change});
    // One stream stands for all. It moves as rates if the buffer covers the round trip, and otherwise is
    // skipped.
    CHECK(fast.engine.parts_by_rates == (std::string(buffer) == "16KiB" ? 1 : 0));
    CHECK(fast.engine.skips == 1 - fast.engine.parts_by_rates);
    CHECK(fast.engine.rounds_reused == 13);
    CHECK(fast.engine.parts_folded == 7);
  }
}

TEST_CASE("large rings and all-to-alls cost little, and follow their closed forms") {
  const std::string platform = star(1024, "bandwidth: 400GiB/s, latency: 936.25ns");
  const double part = 1.0 / 400 / 1024;
  const Simulated ring = simulate(platform + collective("op: all_reduce, size: 1GiB"));
  CHECK(ring.seconds() == near(2046 * (2 * 936.25e-9 + part)));
  CHECK(ring.engine.events < 50'000);
  const Simulated direct = simulate(platform + collective("op: all_to_all, size: 1GiB"));
  CHECK(direct.seconds() == near(2 * 936.25e-9 + 1023 * part, 1e-3));
  CHECK(direct.engine.events < 500'000);
  CHECK(sent_by_gpus(direct) == std::int64_t{1023} << 30);
}

TEST_CASE("sizes that do not divide keep every byte through reused rounds") {
  const std::string platform = star(72, "bandwidth: 10GB/s, latency: 100ns, software_overhead: 200ns");
  CHECK(
      check_against_exact(platform + collective("op: all_reduce, size: 1000003"), {}).engine.rounds_reused >=
      140);
  check_against_exact(platform + collective("op: all_to_all, size: 1000003"), {});
  check_against_exact("platform: gb200_nvl72\nnodes: 6\n" + collective("op: all_to_all, size: 3MiB"), {},
                      0.01);
}

TEST_CASE("a fault, a skew or other traffic keeps a round's counters exact") {
  const std::string platform =
      star(24, "bandwidth: 10GB/s, latency: 100ns, payload: 1KB, software_overhead: 200ns");
  const std::string all_to_all = platform + collective("op: all_to_all, size: 2400KB");
  CHECK(check_against_exact(all_to_all, {"events=[{link: [gpu5, sw], speed: 0.5}]"}, 0.01)
            .engine.parts_folded == 0);
  CHECK(check_against_exact(all_to_all, {"workload.skew=0.5"}, 0.01).engine.parts_folded == 0);
  const Simulated ring = check_against_exact(platform + collective("op: all_reduce, size: 2400KB"),
                                             {"events=[{at: 205us, link: [gpu5, sw], speed: 0.5}]"});
  CHECK(ring.engine.rounds_reused >= 40);
  check_against_exact(platform + R"(
stack: ideal
workload:
  kind: concurrent
  workloads:
    - {kind: collective, op: all_reduce, size: 2400KB}
    - {at: 105us, kind: transfers, transfers: [{from: gpu0, to: gpu9, size: 500KB}]}
)",
                      {});
}

TEST_CASE("a round that meets the credits of the one before is moved, not reused") {
  const std::string tight = star(4, "bandwidth: 10GB/s, latency: 500ns, payload: 1KB, buffer: 2KB");
  CHECK(
      check_against_exact(tight + collective("op: all_reduce, size: 12KB"), {}, 1e-9).engine.rounds_reused ==
      0);
}

TEST_CASE("a filling buffer is not taken for a steady state") {
  // The victim runs at full rate until the flood has filled the 2 MB that they share.
  check_against_exact(project_file("scenarios/congestion_victim.yaml"),
                      {"platform.link_types.wire.buffer=2MB"}, 0.01);
}

TEST_CASE("a skip stops at the focus, and single stalls are kept there") {
  const Simulated run =
      simulate(project_file("scenarios/credit_stall.yaml"), {}, {.timeline = true, .focus = Seconds(300e-6)});
  const std::vector<Span>& spans = run.link("gpu0 -> gpu1").spans;
  const auto is_single_stall = [](const Span& span) {
    return span.start > Seconds(300e-6) && span.end < Seconds(302e-6) &&
           span.split[Activity::stall].value() == near(200e-9);
  };
  CHECK(std::ranges::count_if(spans, is_single_stall) >= 3);
}

TEST_CASE("an all-reduce on 4,096 GPUs over rails simulates a few links") {
  const Simulated run =
      simulate("platform: hgx_h100\nnodes: 512\n" + collective("op: all_reduce, size: 1GB"));
  CHECK(run.seconds() == near(run.textbook.value(), 0.03));
  CHECK(run.engine.events < 100'000);
  CHECK(sent_by_gpus(run) == std::int64_t{2} * 4095 * 1'000'000'000);
}

}  // namespace
}  // namespace icsim::test
