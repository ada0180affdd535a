#include <fmt/core.h>

#include "support/program.hpp"
#include "support/simulate.hpp"

// Several workloads on one network and on shared GPUs, and events at any time.
namespace icsim::test {
namespace {

std::string at_once(const std::string& platform, const std::vector<std::string>& workloads) {
  std::string yaml = platform + "\nworkload:\n  kind: concurrent\n  workloads:\n";
  for (const std::string& workload : workloads) yaml += fmt::format("    - {{{}}}\n", workload);
  return yaml;
}

double finish_of(const Simulated& run, std::size_t part) { return run.parts.at(part).finish.value(); }

std::string training_on(const std::string& gpus) {
  return "kind: llm, model: llama-3.1-8b, phase: train, batch: 16, context: 2048, parallel: {dp: 16}, "
         "gpus: " +
         gpus;
}

TEST_CASE("two jobs take their times alone on a non-blocking fabric, and longer where they share uplinks" *
          is_long) {
  const std::string one = training_on("[gpu0..7, gpu16..23]");
  const std::string other = training_on("[gpu8..15, gpu24..31]");
  const std::string rails = "platform: hgx_h100\nnodes: 4";
  const Simulated both = simulate(at_once(rails, {one, other}));
  CHECK(finish_of(both, 0) == near(simulate(at_once(rails, {one})).seconds()));
  CHECK(finish_of(both, 1) == near(simulate(at_once(rails, {other})).seconds()));

  const std::string narrow =
      "platform: {base: hgx_h100, cluster: {network: {topology: fat_tree, nodes_per_leaf: 2, "
      "oversubscription: 8}}}\nnodes: 4";
  const Simulated alone = simulate(at_once(narrow, {one}));
  const Simulated shared = simulate(at_once(narrow, {one, other}));
  const ChannelUse& uplink = shared.link("leaf0 -> spine0");
  CHECK(uplink.payload.real() == near(2 * alone.link("leaf0 -> spine0").payload.real()));
  CHECK(uplink.busy > alone.time / 2);
  CHECK(shared.time >= uplink.busy);
  CHECK(finish_of(shared, 0) > 1.3 * alone.seconds());
}

TEST_CASE("a workload starts when those that it is after have ended, and its own times count from then") {
  const Simulated run = simulate(at_once(
      star(3, "bandwidth: 10GB/s"),
      {"name: last, after: [send, b], kind: compute, gpus: [gpu0], time: 1ms",
       "name: a, kind: compute, gpus: [gpu0], time: 2ms",
       "name: b, kind: compute, gpus: [gpu1], time: 3ms, at: 1ms",
       "name: send, after: a, kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 40MB, at: 1ms}]",
       "name: late, after: [a], at: 20ms, kind: compute, gpus: [gpu2], time: 1ms"}));
  const std::vector<std::pair<double, double>> expected{{7, 8}, {0, 2}, {1, 4}, {2, 7}, {20, 21}};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(run.parts[i].start.value() * 1e3 == near(expected[i].first, 1e-4));
    CHECK(finish_of(run, i) * 1e3 == near(expected[i].second, 1e-4));
  }
  CHECK(run.split.total().value() == near(run.seconds()));
}

TEST_CASE("a wrong 'after' is refused with its place") {
  const auto error_for = [](const std::vector<std::string>& keys) {
    std::vector<std::string> workloads = keys;
    for (std::string& workload : workloads) workload += ", kind: compute, time: 1ms";
    return error_of([&] { scenario_from(at_once("platform: hgx_h100", workloads)); });
  };
  check_contains(error_for({"name: first", "after: [frist]"}),
                 "test.yaml:6:16: after: no workload is named 'frist'");
  check_contains(error_for({"name: a, after: [b]", "name: b, after: [a]"}), "would wait for itself");
  check_contains(error_for({"name: a", "name: a", "after: [a]"}), "2 workloads are named 'a'");
}

TEST_CASE("operators on one GPU take turns, and a GPU's speed applies from its event on") {
  const std::vector<std::string> workloads{"kind: compute, gpus: [gpu0, gpu1], time: 4ms",
                                           "kind: compute, gpus: [gpu1, gpu2], time: 1ms, at: 1ms",
                                           "kind: compute, gpus: [gpu3], time: 4ms"};
  const Simulated run =
      simulate(at_once("platform: hgx_h100", workloads), {"events=[{at: 3ms, gpu: gpu3, speed: 0.25}]"});
  CHECK(finish_of(run, 0) == near(5e-3));
  CHECK(finish_of(run, 1) == near(3e-3));
  CHECK(finish_of(run, 2) == near(7e-3));
}

TEST_CASE("a collective's thread blocks take their multiprocessors from the operators on their own GPUs") {
  const std::string platform = "platform: {base: hgx_h100, software: {sharing: {efficiency: 0.9}}}";
  const std::string ring =
      "kind: collective, op: all_reduce, algorithm: ring, channels: 16, size: 8GB, gpus: [gpu0..3]";
  const std::vector<std::string> workloads{ring, "kind: compute, gpus: [gpu0], time: 1ms",
                                           "kind: compute, gpus: [gpu4], time: 1ms"};
  const Simulated run = simulate(at_once(platform, workloads));
  CHECK(finish_of(run, 1) == near(1e-3 / (1 - 16.0 / 132) / 0.9));
  CHECK(finish_of(run, 2) == near(1e-3));
  CHECK(finish_of(simulate(at_once(platform, workloads), {"stack=ideal"}), 1) == near(1e-3));
}

TEST_CASE("an operator that is bound by memory slows the thread blocks beside it") {
  // Two channels are far from filling a link, so their own rate sets the time.
  const std::string ring =
      "kind: collective, op: all_reduce, algorithm: ring, channels: 2, size: 64MB, gpus: [gpu0..1]";
  const std::string decode =
      "kind: llm, model: llama-3.1-8b, phase: decode, batch: 8, context: 32768, gpus: [gpu0]";
  const auto time_with = [&](const char* efficiency, const std::vector<std::string>& workloads,
                             bool exact = false) {
    return finish_of(
        simulate(at_once("platform: hgx_h100", workloads),
                 {std::string("platform.software.sharing.copy_efficiency=") + efficiency}, {.exact = exact}),
        0);
  };
  const double alone = time_with("0.5", {ring});
  CHECK(time_with("1", {ring, decode}) == near(alone));
  const double beside = time_with("0.5", {ring, decode});
  CHECK(beside > 1.3 * alone);
  CHECK(beside < 2 * alone);
  CHECK(beside == near(time_with("0.5", {ring, decode}, true), 2e-3));
}

TEST_CASE("a slow GPU or link holds up only its own replica") {
  const std::string scenario =
      "platform: hgx_h100\nworkload: {kind: llm, model: llama-3.1-8b, phase: prefill, batch: 1, context: "
      "8192, parallel: {tp: 4, dp: 2}}";
  const double healthy = simulate(scenario).seconds();
  for (const char* subject : {"gpu", "device"}) {
    // One replica is slow in the first half of the step and the other in the second. Neither waits for the
    // other.
    const std::string first =
        fmt::format("{{{0}: gpu1, speed: 0.25}}, {{at: {1}s, {0}: gpu1, speed: 1}}", subject, healthy / 2);
    const std::string second = fmt::format("{{at: {1}s, {0}: gpu6, speed: 0.25}}", subject, healthy / 2);
    const double longer = std::max(simulate(scenario, {"events=[" + first + "]"}).seconds(),
                                   simulate(scenario, {"events=[" + second + "]"}).seconds());
    const Simulated both = simulate(scenario, {fmt::format("events=[{}, {}]", first, second)});
    CHECK(longer > 1.1 * healthy);
    CHECK(both.seconds() == near(longer, 1e-3));
    CHECK(both.split.total().value() == near(both.seconds()));
  }
}

TEST_CASE(
    "an event after the step changes neither its time nor its cost, and one within it costs little more" *
    is_long) {
  const std::string scenario = project_file("scenarios/llama_70b_training.yaml");
  const RunOptions options{.textbook = false};
  const Simulated healthy = simulate(scenario, {}, options);
  const Simulated late =
      simulate(scenario, {"events=[{at: 100s, link: [gpu0, nvswitch1], state: down, count: 1}]"}, options);
  CHECK(late.time == healthy.time);
  CHECK(late.engine.events == healthy.engine.events);
  const Simulated slowed = simulate(scenario, {"events=[{at: 7s, device: gpu0, speed: 0.3}]"}, options);
  CHECK(slowed.time > healthy.time * 1.01);
  CHECK(slowed.engine.events < 3 * healthy.engine.events);
  CHECK(slowed.approximate.empty());
}

TEST_CASE("a transfer that starts later changes nothing that has ended before it") {
  const std::string platform = star(4, "bandwidth: 10GB/s, latency: 500ns, payload: 1KB, buffer: 3xBDP");
  std::string transfers;
  for (int i = 0; i < 8; ++i)
    transfers +=
        fmt::format("{{from: gpu{}, to: gpu0, size: {}MB, at: {}us}},", 1 + i % 3, 3 + 2 * i, 100 * i);
  const auto run_with = [&](const std::string& more) {
    return simulate(platform +
                    fmt::format("workload: {{kind: transfers, transfers: [{}{}]}}", transfers, more));
  };
  const Simulated before = run_with("");
  const Simulated after = run_with("{from: gpu1, to: gpu0, size: 30MB, at: 5ms}");
  REQUIRE(before.finish(1) < 5e-3);
  for (std::size_t i = 0; i < 8; ++i)
    CHECK((before.finish(i) < 5e-3 ? after.finish(i) == before.finish(i)
                                   : after.finish(i) >= before.finish(i) * 0.999));
}

TEST_CASE("models that share a GPU must fit it together") {
  const std::string decode = "kind: llm, model: qwen3-32b, phase: decode, context: 128, gpus: [gpu0]";
  const Simulated run = simulate(at_once("platform: hgx_h100", {"name: a, " + decode, "name: b, " + decode}));
  check_contains(run.warnings.at(0), "the workloads a, b share gpu0");
  CHECK(run.seconds() == near(2 * simulate(at_once("platform: hgx_h100", {decode})).seconds()));
}

TEST_CASE("the fluid fidelities do not claim that buffers never limit") {
  const Workspace space;
  for (const char* fidelity : {"analytic", "flow"}) {
    const std::string summary =
        space.output_of(fmt::format("icsim congestion_victim --fidelity {}", fidelity));
    CHECK(summary.find("never limit") == std::string::npos);
    check_contains(summary, "does not see backpressure");
  }
}

}  // namespace
}  // namespace icsim::test
