#include <fmt/core.h>

#include "support/simulate.hpp"

// Which method moves a component, what happens when it changes, and what the result says of it.
namespace icsim::test {
namespace {

std::string into_gpu0(const std::string& wire, const std::string& transfers,
                      const std::string& switch_keys = "") {
  return star(6, "bandwidth: 10GB/s, latency: 500ns, payload: 1KB, " + wire, switch_keys) +
         fmt::format("workload: {{kind: transfers, transfers: [{}]}}\n", transfers);
}

const std::string two_long = "{from: gpu1, to: gpu0, size: 20MB}, {from: gpu2, to: gpu0, size: 30MB}";

void check_like_exact(const std::string& scenario, const Simulated& fast, double tolerance) {
  const Simulated exact = simulate(scenario, {}, {.exact = true});
  CHECK(fast.seconds() == near(exact.seconds(), tolerance));
  for (std::size_t i = 0; i < exact.transfers.size(); ++i)
    CHECK(fast.finish(i) == near(exact.finish(i), tolerance));
  CHECK(sent_by_gpus(fast) == sent_by_gpus(exact));
  for (const ChannelUse& use : exact.channels)
    CHECK(std::abs(fast.use_of(use.channel)->stalled / fast.time - use.stalled / exact.time) < 0.03);
}

TEST_CASE("a component moves as rates where they are valid, and as packets elsewhere") {
  const auto uses_rates = [](const std::string& scenario) {
    const Simulated run = simulate(scenario);
    CHECK(run.approximate.empty());
    CHECK(run.engine.parts_by_rates + run.engine.parts_by_packets == 1);
    return run.engine.parts_by_rates == 1;
  };
  CHECK(uses_rates(into_gpu0("buffer: 2xBDP", two_long)));
  CHECK_FALSE(uses_rates(into_gpu0("buffer: 0.5xBDP", two_long)));
  CHECK_FALSE(uses_rates(into_gpu0("buffer: unbounded", two_long)));
  CHECK_FALSE(uses_rates(into_gpu0("buffer: 2xBDP", two_long, "queueing: fifo")));
  CHECK_FALSE(uses_rates(
      into_gpu0("buffer: 2xBDP", "{from: gpu1, to: gpu0, size: 20KB}, {from: gpu2, to: gpu0, size: 30KB}")));

  const Simulated both =
      simulate(into_gpu0("buffer: 2xBDP", two_long + ", {from: gpu3, to: gpu4, size: 5KB}"));
  CHECK(both.engine.parts_by_rates == 1);
  CHECK(both.engine.parts_by_packets == 1);
}

TEST_CASE("a short message among long ones gets packets, and the long ones go on as rates") {
  const std::string scenario =
      into_gpu0("buffer: 2xBDP",
                "{from: gpu1, to: gpu0, size: 1GB}, {from: gpu2, to: gpu0, size: 500MB}, "
                "{from: gpu3, to: gpu0, size: 10KB, at: 20us}");
  const Simulated run = simulate(scenario);
  CHECK(run.engine.parts_by_packets == 1);
  CHECK(run.engine.parts_by_rates == 2);
  check_like_exact(scenario, run, 2e-3);
}

TEST_CASE("an intruder makes a remembered collective run live, at whatever moment it comes") {
  for (const int start : {0, 7, 40, 333, 650}) {
    const std::string scenario =
        star(4, "bandwidth: 10GB/s, latency: 200ns, payload: 1KB, software_overhead: 1us") +
        fmt::format(R"(
stack: ideal
workload:
  kind: concurrent
  workloads:
    - {{kind: collective, op: all_reduce, size: 100KB, repeats: 50}}
    - {{at: {}us, kind: transfers, transfers: [{{from: gpu0, to: gpu2, size: 90KB}}]}}
)",
                    start);
    const Simulated run = simulate(scenario);
    CHECK(run.engine.rounds_reused > 280);
    check_like_exact(scenario, run, 1e-3);
  }
}

TEST_CASE("the memo tells apart collectives that differ only in channels, chunks or root") {
  for (const auto& [one, other] :
       {std::pair{"op: all_gather, channels: 1", "op: all_gather, channels: 4"},
        {"op: broadcast, chunks: 1", "op: broadcast, chunks: 16"},
        {"op: broadcast, algorithm: tree, root: 0", "op: broadcast, algorithm: tree, root: 3"}}) {
    const auto time_of = [](const std::string& workloads) {
      return simulate(
                 fmt::format(
                     "platform: dgx1_v100\nstack: ideal\nworkload: {{kind: concurrent, workloads: [{}]}}",
                     workloads))
          .seconds();
    };
    const std::string first = fmt::format("{{name: first, kind: collective, size: 8MB, {}}}", one);
    const std::string second = fmt::format("kind: collective, size: 8MB, {}", other);
    CHECK(time_of(fmt::format("{}, {{after: [first], {}}}", first, second)) ==
          near(time_of(first) + time_of("{" + second + "}")));
  }
}

TEST_CASE("where packets cannot be afforded, rates keep the stalls and the result says why") {
  const std::string scenario = into_gpu0("buffer: 0.7xBDP", two_long);
  const Simulated run = simulate(scenario, {}, {.limits = {.packet_events = 10}});
  CHECK(run.engine.parts_by_packets == 0);
  REQUIRE(run.approximate.size() == 1);
  check_contains(run.approximate.front(), "a buffer is smaller than its bandwidth-delay product");
  check_like_exact(scenario, run, 0.02);
}

TEST_CASE("packets that are cut short are owned up to, even where rates are valid for what is left" *
          is_long) {
  const std::string ring = R"(
platform: {base: pcie_8gpu, scale: {alpha: 0.5}}
nodes: 2
workload: {kind: collective, op: all_gather, size: 8MiB, algorithm: ring, channels: 8}
)";
  REQUIRE(simulate(ring).approximate.empty());
  for (const std::int64_t events : {400'000, 800'000})
    CHECK_FALSE(simulate(ring, {}, {.limits = {.packet_events = events}}).approximate.empty());
}

TEST_CASE("lumps agree with single streams where those are alike, and the result says that it has them") {
  const std::string scenario = R"(
platform: {base: hgx_h100, cluster: {network: {topology: fat_tree, nodes_per_leaf: 2, oversubscription: 4}}}
nodes: 8
stack: ideal
workload:
  kind: concurrent
  workloads:
    - {kind: collective, op: all_to_all, size: 256MiB, algorithm: pairwise}
    - {kind: collective, op: send_recv, size: 300MiB, at: 3ms}
)";
  const Simulated single = simulate(scenario);
  const Simulated lumped = simulate(scenario, {}, {.limits = {.hops_in_all = 0}});
  CHECK(single.approximate.empty());
  CHECK(lumped.engine.parts_lumped > 0);
  check_contains(lumped.approximate.at(0), "classes of like streams");
  CHECK(sent_by_gpus(lumped) == sent_by_gpus(single));
  for (const std::size_t part : {0, 1})
    CHECK(lumped.parts[part].finish.value() == near(single.parts[part].finish.value(), 0.02));
  for (const ChannelUse& use : single.channels)
    CHECK(std::abs(lumped.use_of(use.channel)->stalled / lumped.time - use.stalled / single.time) < 0.05);
}

TEST_CASE("a hot expert stalls the same links on the same root at any size" * is_long) {
  const auto run_at = [](const std::string& context) {
    return simulate(R"(
platform: hgx_h800
nodes: 2
stack: vllm
workload:
  {kind: llm, model: qwen3-235b-a22b, phase: prefill, dtype: fp8, batch: 16, routing: hot, dispatch: direct,
   parallel: {ep: 16}}
)",
                    {"workload.context=" + context});
  };
  const Simulated small = run_at("4096");
  const Simulated large = run_at("131072");
  const auto share_of = [](const Simulated& run, Seconds time) {
    return time / run.step.value_or(StepResult()).communication;
  };
  CHECK(share_of(small, small.split[Activity::stall]) > 0.2);
  CHECK(share_of(large, large.split[Activity::stall]) ==
        near(share_of(small, small.split[Activity::stall]), 0.05));
  const ChannelUse& worst = *small.worst_channels().front();
  CHECK(large.use_of(worst.channel)->causes.at(0).root == worst.causes.at(0).root);
  CHECK(share_of(large, large.use_of(worst.channel)->stalled) == near(share_of(small, worst.stalled), 0.05));
}

TEST_CASE("a timeline that is too long to draw keeps its sums" * is_long) {
  const Simulated run = simulate(project_file("scenarios/llama_70b_training.yaml"), {}, {.timeline = true});
  std::size_t tracks = 0;
  for (const ChannelUse& use : run.channels) {
    CHECK((use.busy + use.stalled) / run.time <= 1);
    if (use.spans.empty()) continue;
    ++tracks;
    TimeSplit drawn;
    for (const Span& span : use.spans) drawn += span.split;
    CHECK(drawn[Activity::wire].value() == near(use.busy.value(), 1e-3));
  }
  CHECK(tracks > 100);
}

}  // namespace
}  // namespace icsim::test
