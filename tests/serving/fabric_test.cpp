#include "support/small_models.hpp"

namespace icsim::test {
namespace {

const std::string wide_shape =
    "model: {layers: 8, hidden: 4096, heads: 32, kv_heads: 8, head_size: 128, feed_forward: 14336, "
    "vocabulary: 32000";
const std::string dense = wide_shape + "}";
const std::string mixture = wide_shape + ", experts: {count: 64, per_token: 4, width: 1024}}";
/// A token's keys and values take 8 layers x 2 x 8 heads x 128 x 2 bytes.
constexpr double kv_of_token = 32768;
const std::string clients = "requests: {count: 12, concurrency: 6, prompt: [2000, 6000], output: [5, 10]}";

Simulated on_three_nodes(const std::string& workload, const Overrides& overrides = {}) {
  return simulate("platform: hgx_h100\nnodes: 3\nstack: vllm\nworkload: " + workload, overrides,
                  {.textbook = false});
}

std::string serving_of(const std::string& model, const std::string& keys) {
  return fmt::format("{{kind: serving, {}, {}}}", model, keys);
}

TEST_CASE("a KV cache crosses the network once, whatever the two layouts are") {
  for (const auto& [decode, prefill] :
       {std::pair{"tp: 8", "tp: 2"}, {"tp: 2, pp: 4", "tp: 4, pp: 2"}, {"tp: 8", "tp: 16"}}) {
    const Simulated run =
        on_three_nodes(serving_of(dense, fmt::format("parallel: {{{}}}, instances: 1, prefill: {{parallel: "
                                                     "{{{}}}}}, requests: [{{prompt: 4000, output: 2}}]",
                                                     decode, prefill)),
                       {"stack=ideal"});
    double received = 0;
    for (const ChannelUse& use : run.channels) {
      const Device& to = run.platform->device(run.platform->channel(use.channel).to);
      if (to.kind == DeviceKind::nic && to.node == 0 &&
          run.platform->channel(use.channel).spec->type == "network")
        received += use.payload.real();
    }
    CHECK(received == near(4000 * kv_of_token, 0.002));
    CHECK(run.serving.value().kv_transfers.mean_size.real() == near(4000 * kv_of_token));
  }
}

TEST_CASE("the first token waits for the cache, which takes as long as the same transfer alone") {
  const std::string keys =
      "gpus: [gpu0, gpu8], instances: 1, requests: [{prompt: 4000, output: 2}], prefill: ";
  const ServingResult apart =
      on_three_nodes(serving_of(dense, keys + "{instances: 1}"), {"stack=ideal"}).serving.value();
  const ServingResult together =
      on_three_nodes(serving_of(dense, keys + "none"), {"stack=ideal"}).serving.value();
  const double transfer =
      on_three_nodes(
          fmt::format("{{kind: transfers, transfers: [{{from: gpu8, to: gpu0, size: {}}}]}}", 4000 * 32768))
          .seconds();
  CHECK((apart.first_token.mean - together.first_token.mean).value() == near(transfer, 0.005));
  CHECK(apart.per_token.mean.value() == near(together.per_token.mean.value()));
}

TEST_CASE("remembered steps agree with live ones" * is_long) {
  const std::string beside =
      "{{kind: concurrent, workloads: [{}, {{kind: transfers, name: copy, transfers: [{{from: gpu19, to: "
      "gpu3, size: 6GB}}]}}]}}";
  const std::vector<std::pair<std::string, std::string>> cases{
      {serving_of(dense, "instances: 1, parallel: {tp: 2, pp: 2}, " + clients),
       "events=[{at: 60ms, device: gpu0, speed: 0.2}, {at: 90ms, gpu: gpu3, speed: 0.5}]"},
      {serving_of(mixture, "instances: 1, parallel: {ep: 16}, two_batch_overlap: true, " + clients),
       "events=[]"},
      {serving_of(mixture,
                  "parallel: {ep: 16}, prefill: {parallel: {ep: 8}}, requests: {count: 100, prompt: 8000, "
                  "output: 20}"),
       "events=[]"},
      {fmt::format(
           fmt::runtime(beside),
           serving_of(dense,
                      "instances: 1, parallel: {tp: 16}, requests: {count: 4, prompt: 4096, output: 4}")),
       "events=[]"}};
  for (const auto& [workload, events] : cases) {
    const std::string yaml = workload;
    CAPTURE(yaml);
    const Simulated remembered = on_three_nodes(workload, {events});
    const Simulated live = on_three_nodes(
        workload,
        {events, remembered.parts.empty() ? "workload.steps=live" : "workload.workloads.0.steps=live"});
    const auto latency = [](const Simulated& run) {
      return (run.parts.empty() ? run.serving : run.parts.front().serving).value().total.mean.value();
    };
    CHECK(latency(remembered) == near(latency(live), 0.02));
    CHECK(remembered.seconds() == near(live.seconds(), 0.02));
    CHECK(static_cast<double>(sent_by_gpus(remembered)) ==
          near(static_cast<double>(sent_by_gpus(live)), 0.02));
  }
}

TEST_CASE(
    "steps and another workload delay each other only where they share a link, and the result names it") {
  const auto beside = [](const char* receiver) {
    return on_three_nodes(fmt::format(
        "{{kind: concurrent, workloads: [{}, {{kind: transfers, name: copy, transfers: [{{from: gpu16, to: "
        "{}, size: 10GB}}]}}]}}",
        serving_of(dense, "instances: 1, parallel: {tp: 16}, requests: {count: 2, prompt: 8192, output: 1}"),
        receiver));
  };
  const Simulated shared = beside("gpu0");
  const ServingResult slowed = shared.parts.front().serving.value();
  const ServingResult apart = beside("gpu17").parts.front().serving.value();
  CHECK(apart.delays.empty());
  CHECK(slowed.delays.at(0).cause == "copy");
  CHECK(slowed.delays.at(0).lost.value() == near((slowed.last_finish - apart.last_finish).value(), 0.01));
  CHECK(shared.finish(0) >
        on_three_nodes("{kind: transfers, transfers: [{from: gpu16, to: gpu0, size: 10GB}]}").seconds() *
            1.02);
}

TEST_CASE("a slow NIC costs an EP instance what it does live, whichever rank it belongs to" * is_long) {
  const std::string workload = serving_of(
      mixture,
      "instances: 1, parallel: {ep: 16}, requests: {count: 32, rate: 20/s, prompt: 4000, output: 2}");
  for (const char* nic : {"nic0", "nic5"}) {
    const auto first_token = [&](const char* steps) {
      return on_three_nodes(workload, {"fidelity=analytic", steps,
                                       fmt::format("events=[{{device: {}, speed: 0.1}}]", nic)})
          .serving.value()
          .first_token.mean.value();
    };
    CHECK(first_token("workload.steps=remembered") == near(first_token("workload.steps=live"), 0.05));
  }
}

TEST_CASE("a prefill pool runs at every fidelity") {
  const std::string workload = serving_of(
      dense,
      "instances: 1, parallel: {tp: 2}, prefill: {instances: 1}, requests: [{prompt: 4000, output: 2}]");
  for (const std::string& fidelity : all_fidelities)
    CHECK(on_three_nodes(workload, {fidelity}).seconds() == near(on_three_nodes(workload).seconds(), 0.01));
}

TEST_CASE("a router passes over a failed instance of either pool, and every request ends") {
  for (const char* gpu : {"gpu0", "gpu2"}) {
    const ServingResult served =
        on_three_nodes(serving_of(dense,
                                  "instances: 2, prefill: {instances: 2}, requests: {count: 200, rate: "
                                  "150/s, prompt: 2000, output: 20}"),
                       {fmt::format("events=[{{at: 0.5s, gpu: {}, state: down}}]", gpu)})
            .serving.value();
    CHECK(served.unfinished == 0);
    CHECK(served.restarts > 0);
  }
}

}  // namespace
}  // namespace icsim::test
