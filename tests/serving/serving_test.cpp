#include <fmt/format.h>

#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

ServingResult deadline_case(const Overrides& overrides) {
  return simulate(project_file("scenarios/instances_deadline.yaml"), overrides).serving.value();
}

TEST_CASE("the summary says what a stopped instance does to its requests and to the latencies") {
  const std::string summary = Workspace().output_of(
      "icsim instances_deadline --set 'events=[{at: 20ms, gpu: gpu3, state: down}]' | tr -s ' \\n' ' '");
  check_contains(summary,
                 "1 request never ended; such requests count as late, and the latencies leave them out.");
  check_contains(summary, "A stopped instance's requests wait for it");
}

TEST_CASE("DEP-1 to DEP-6: instances, a deadline and a fault") {
  struct Case {
    int tp;
    bool fails;
    std::vector<double> finish_ms;
    std::size_t on_time;
    double gpu_seconds;
  };
  for (const Case& row : std::vector<Case>{{2, false, {119.111, 119.111, 119.111, 119.111}, 4, 0.952886},
                                           {4, false, {63.7873, 63.7873, 127.575, 127.575}, 4, 1.02060},
                                           {8, false, {41.1760, 82.3520, 123.528, 164.704}, 3, 1.31763},
                                           {2, true, {179.111, 119.111, 119.111, 119.111}, 3, 1.43289},
                                           {4, true, {123.787, 63.7873, 187.575, 127.575}, 3, 1.50060},
                                           {8, true, {101.176, 142.352, 183.528, 224.704}, 1, 1.79763}}) {
    const ServingResult served = deadline_case(
        {fmt::format("workload.parallel.tp={}", row.tp),
         row.fails ? "events=[{at: 20ms, gpu: gpu0, state: down}, {at: 60ms, gpu: gpu0, state: up}]"
                   : "events=[]"});
    for (std::size_t i = 0; i < 4; ++i)
      CHECK(served.times.at(i).finish.value() == near(row.finish_ms[i] / 1e3, 0.005));
    CHECK(served.on_time == row.on_time);
    CHECK(served.meets_deadline == (row.on_time >= 3));
    CHECK(served.gpu_seconds() == near(row.gpu_seconds, 0.005));
  }
  CHECK(deadline_case({"events=[{at: 20ms, gpu: gpu3, state: down}]"}).unfinished == 1);
}

TEST_CASE("DEP-7: only TP8 serves one request within 50 ms") {
  const Overrides one{"workload.requests.count=1", "workload.deadline=50ms", "nodes=2",
                      "workload.instances=1"};
  for (const int tp : {2, 4, 8, 16}) {
    Overrides changes = one;
    changes.push_back(fmt::format("workload.parallel.tp={}", tp));
    if (tp == 16) changes.emplace_back("workload.measured.all_reduce=32.74us");
    const ServingResult served = deadline_case(changes);
    CHECK(served.meets_deadline == (tp == 8));
    if (tp == 16) CHECK(served.last_finish.value() == near(53.3294e-3));
  }
}

const std::string llama = "platform: hgx_h100\nstack: vllm\nworkload: {model: llama-3.1-8b, ";

ServingResult served_by(const std::string& keys, const Overrides& overrides = {}) {
  return simulate(llama + "kind: serving, " + keys + "}", overrides, {.textbook = false}).serving.value();
}

TEST_CASE("Poisson arrivals served one at a time wait as in an M/D/1 queue") {
  const std::string keys = "instances: 1, batching: none, requests: {output: 10, ";
  const double service = served_by(keys + "count: 1}", {"stack=ideal"}).total.mean.value();
  const ServingResult served =
      served_by(keys + fmt::format("count: 30000, rate: {}}}", 0.5 / service), {"stack=ideal"});
  CHECK(served.total.mean.value() == near(service * (1 + 0.5 / 2 / (1 - 0.5)), 0.03));
  CHECK(served.steady.value().settles);
  CHECK(!served_by(keys + fmt::format("count: 3000, rate: {}}}", 1.1 / service), {"stack=ideal"})
             .steady.value()
             .settles);
}

TEST_CASE("a served step takes what the same step takes by itself, and its host adds what it is given") {
  const Overrides host{"platform.software.serving={request: 7ms, prompt_token: 1us, layer: 0s}"};
  const std::string tp4 = "parallel: {tp: 4}, ";
  const double decode = simulate(llama + tp4 + "kind: llm, batch: 45, context: 2500}").seconds();
  const double prefill = simulate(llama + tp4 + "kind: llm, phase: prefill, context: 2500}").seconds();
  CHECK(served_by(tp4 + "instances: 1, requests: {count: 45, context: 2500, output: 1}", host)
            .total.mean.value() == near(7e-3 + decode, 0.015));
  const std::string one = tp4 + "requests: [{prompt: 2500, output: 1}]";
  CHECK(served_by(one, host).total.mean.value() == near(9.5e-3 + prefill, 0.015));
  // Launching 32 layers then outlasts the GPUs' work, and only the step's own scheduling follows.
  CHECK(served_by(one, {host[0], "platform.software.serving.layer=10ms"}).total.mean.value() ==
        near(0.3295 + 1e-3, 0.002));
}

TEST_CASE("clients keep as many requests in the system as they are") {
  const ServingResult served =
      served_by("instances: 2, requests: {count: 400, concurrency: 16, prompt: [100, 900], output: [5, 40]}");
  for (const ServingResult::LoadSample& sample : std::span(served.load).first(150))
    CHECK(sample.waiting + sample.decoding == near(16, 1e-6));
  CHECK(served.steady.value().on_time / served.steady.value().span.value() * served.total.mean.value() ==
        near(16, 0.05));
}

TEST_CASE("a slow GPU or link delays only its own instance, and only from its time on") {
  const std::string keys = "parallel: {tp: 2}, requests: {count: 4, prompt: 4000, output: 50}";
  const ServingResult healthy = served_by(keys);
  for (const char* event : {"gpu: gpu2, speed: 0.25", "device: gpu2, speed: 0.001"}) {
    const ServingResult slowed = served_by(keys, {fmt::format("events=[{{at: 0.2s, {}}}]", event)});
    for (const std::size_t request : {0, 2, 3})
      CHECK(slowed.times[request].finish.value() == near(healthy.times[request].finish.value(), 1e-9));
    CHECK(slowed.times[1].first_token.value() == near(healthy.times[1].first_token.value(), 1e-9));
    CHECK(slowed.times[1].finish > healthy.times[1].finish * 1.02);
  }
  const ServingResult paused = served_by(
      keys, {"events=[{at: 0.2s, device: gpu2, state: down}, {at: 1.2s, device: gpu2, state: up}]"});
  CHECK(paused.times[1].finish.value() == near(healthy.times[1].finish.value() + 1, 1e-3));
}

TEST_CASE("later requests change nothing, and a window caps only a long request's KV cache") {
  const auto serve = [](const char* later) {
    return simulate(fmt::format("platform: hgx_h100\nworkload: {{kind: serving, instances: 1, "
                                "kv_memory_share: 1, requests: [{}{}], model: {{layers: 32, "
                                "hidden: 4096, heads: 32, head_size: 128, feed_forward: 11008, vocabulary: "
                                "32000, window: {{size: 4096}}}}}}",
                                fmt::join(std::vector<std::string>(96, "{context: 5000, output: 90},"), ""),
                                later))
        .serving.value();
  };
  // A window of 2 x 32 x 32 x 128 x 2 bytes a token takes 2.15 GB, and 68.5 GB are left beside the weights.
  const ServingResult early = serve("");
  CHECK(early.times[30].finish < early.times[32].first_token);
  CHECK(early.times[30].finish == early.times[0].finish);
  CHECK(early.limit().kind == Limit::Kind::kv_capacity);
  CHECK(serve("{at: 1000s, prompt: 100000, output: 1}").times[95].finish == early.times[95].finish);
}

TEST_CASE("a pipeline's stages all work at once") {
  const auto rate = [](int stages) {
    const ServingResult served = served_by(
        fmt::format("instances: 1, parallel: {{pp: {}}}, requests: {{count: 64, prompt: 8192, output: 1}}",
                    stages),
        {"stack=ideal"});
    return 1 / served.span().value();
  };
  CHECK(rate(4) == near(rate(1) * 4 * 64 / 67, 0.02));
}

TEST_CASE("one prompt does not stop the decoding on an EP instance's other ranks") {
  const auto serve = [](const char* more) {
    return served_by(fmt::format("parallel: {{ep: 8}}, requests: [{{context: 100, output: 3}}{}]", more),
                     {"stack=ideal", "workload.model=mixtral-8x7b", "workload.max_batched_tokens=512"});
  };
  // The three tokens come with the first three of the prompt's eight chunks.
  const ServingResult both = serve(", {prompt: 4096, output: 1}");
  CHECK(both.times[0].finish.value() == near(both.times[1].finish.value() * 3 / 8, 0.1));
  CHECK(both.times[0].finish > serve("").times[0].finish);
}

}  // namespace

}  // namespace icsim::test
