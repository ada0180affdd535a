#include <fmt/format.h>

#include "icsim/core/yaml.hpp"
#include "icsim/serving/queue.hpp"
#include "icsim/serving/step_table.hpp"
#include "icsim/workload/llm/requests.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

ServingResult deadline_case(const Overrides& overrides) {
  return simulate(project_file("scenarios/instances_deadline.yaml"), overrides).serving.value();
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

/// A decode step takes 10 ms and 1 ms a sequence, and a prefill 1 ms a token.
ServingResult serve_plainly(const std::string& requests, std::size_t most_batched, double kv_tokens = 1e9) {
  const Serving serving{
      read_requests(parse_yaml(requests, "requests"), 0), 1, 1, {0}, most_batched, 1, kv_tokens};
  std::vector<ServingResult::Step> steps = StepTable::grid_for(serving);
  for (ServingResult::Step& step : steps)
    step.time = Seconds(1e-3) * (step.point.is_prefill ? step.point.context : 10 + step.point.batch);
  return serve(serving, 1, steps, {});
}

TEST_CASE("continuous batching admits a request between steps, if the KV cache has room") {
  const std::string two = "[{at: 0s, prompt: 100, output: 11}, {at: 125ms, prompt: 50, output: 3}]";
  // The second waits for the third step to end at 133 ms, is prefilled, and shares two steps.
  const ServingResult batched = serve_plainly(two, 8);
  CHECK(batched.times[1].first_token.value() == near(0.183));
  CHECK(batched.times[1].finish.value() == near(0.207));
  CHECK(batched.times[0].finish.value() == near(0.207 + 5 * 0.011));
  CHECK(batched.per_token.most.value() == near(0.0162));
  const ServingResult cramped = serve_plainly(two, 8, 160);
  CHECK(cramped.times[1].first_token.value() == near(0.210 + 0.050));
  CHECK(cramped.limit().kind == Limit::Kind::kv_capacity);
}

TEST_CASE("Poisson arrivals served one at a time wait as in an M/D/1 queue") {
  // Each takes 110 ms, so the load is 0.55.
  const ServingResult served = serve_plainly("{count: 200000, rate: 5/s, output: 10}", 1);
  CHECK(served.total.mean.value() == near(0.110 * (1 + 0.55 / 2 / (1 - 0.55)), 0.02));
}

TEST_CASE("steps between the simulated ones take what they would if they were simulated") {
  const std::string start =
      "platform: hgx_h100\nstack: vllm\nworkload: {model: llama-3.1-70b, parallel: {tp: 8}, ";
  const ServingResult served =
      simulate(start + "kind: serving, requests: {count: 128, prompt: [200, 6000], output: 50}}")
          .serving.value();
  StepTable table(served.steps);
  CHECK(table.time(false, 45, 2500).value() ==
        near(simulate(start + "kind: llm, batch: 45, context: 2500}").seconds(), 0.02));
  CHECK(table.time(true, 1, 2500).value() ==
        near(simulate(start + "kind: llm, phase: prefill, context: 2500}").seconds(), 0.03));
}

TEST_CASE("a window caps only a long request's KV cache") {
  // 2 x 32 x 32 x 128 x 2 bytes a token leave room for 30 sequences beside the weights.
  const std::string requests =
      fmt::format("{}{{at: 1000s, context: 100000, output: 1}}",
                  fmt::join(std::vector<std::string>(90, "{context: 4000, output: 90},"), ""));
  const ServingResult served =
      simulate("platform: hgx_h100\nworkload: {kind: serving, instances: 1, requests: [" + requests +
               "], model: {layers: 32, hidden: 4096, heads: 32, head_size: 128, feed_forward: 11008, "
               "vocabulary: 32000, window: {size: 4096}}}")
          .serving.value();
  CHECK(served.mean_batch == near(30, 0.01));
}

TEST_CASE("a CSV of requests is read as people have it, and a bad cell is blamed") {
  const Workspace space;
  const std::string run = "icsim scenarios/instances_deadline.yaml --json --set workload.requests=";
  space.write("plain.csv", "at,prompt,output\n0s,100,5\n250ms,300,7\n");
  space.write("sheet.csv",
              "\xef\xbb\xbfMonday's trace\r\nid;Arrival (ms);Input "
              "tokens;output_tokens\r\nb;250;300;7\r\na;0;100;5\r\n");
  space.write("bad.csv", "at_s,prompt,output\n0,100,5\n1,many,5\n");
  const json listed =
      space.json_of(run + "'[{prompt: 100, output: 5}, {at: 0.25s, prompt: 300, output: 7}]'");
  CHECK(space.json_of(run + "plain.csv") == listed);
  CHECK(space.json_of(run + "sheet.csv") == listed);
  space.write("azure.csv", "ArrivalTime_s,ContextTokens,GeneratedTokens\n0,100,5\n0.25,300,7\n");
  CHECK(space.json_of(run + "azure.csv") == listed);
  space.write("unknown.csv", "when,prompt,output\n0,100,5\n");
  check_contains(space.run(run + "unknown.csv").errors, "unknown.csv:1:1: some columns are not understood");
  check_contains(space.run(run + "bad.csv").errors, "bad.csv:3:2: prompt: 'many'");
}

}  // namespace

}  // namespace icsim::test
