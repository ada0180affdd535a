#include "icsim/serving/step_table.hpp"

#include "icsim/core/yaml.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/serving/queue.hpp"
#include "icsim/workload/llm/requests.hpp"
#include "support/check.hpp"

namespace icsim::test {
namespace {

/// A decode step takes 10 ms and 1 ms a sequence, and a prefill 1 ms a token.
Seconds plain_time(const StepPoint& point) {
  return Seconds(1e-3) * (point.is_prefill ? point.context : 10 + point.batch);
}

Program plain_step(DeviceId gpu, const StepPoint& point) {
  Program step;
  step.groups = {{gpu}};
  step.tasks.push_back({"step", Compute{.time = plain_time(point)}});
  return step;
}

ServingResult serve_plainly(const std::string& requests, std::size_t most_batched, double kv_tokens = 1e9) {
  const Serving serving{
      read_requests(parse_yaml(requests, "requests"), 0), 1, 1, {0}, most_batched, 1, kv_tokens};
  std::vector<ServingResult::Step> steps = StepTable::grid_for(serving);
  for (ServingResult::Step& step : steps) step.time = plain_time(step.point);
  return serve(serving, 1, steps, {});
}

TEST_CASE("the released queue admits a request between steps, if the KV cache has room") {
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

TEST_CASE("a Serving that is built by hand, as the release allowed, runs in a scenario") {
  Scenario scenario = read_scenario(ScenarioFile("hgx_h100_tp8").resolved_with({}));
  scenario.conditions.stack = Stack::ideal;
  const DeviceId gpu = scenario.platform->gpus().front();
  const std::string two = "[{at: 0s, prompt: 100, output: 11}, {at: 125ms, prompt: 50, output: 3}]";
  Serving serving{read_requests(parse_yaml(two, "requests"), 0), 1, 1, {gpu}, 8, 1, 1e9};
  serving.step = [gpu](const StepPoint& point) { return plain_step(gpu, point); };
  scenario.programs = {serving.step({})};
  scenario.programs.front().serving = std::make_shared<const Serving>(serving);
  const RunResult run = run_scenario(scenario, {}).front();
  CHECK(run.time.value() == near(0.207 + 5 * 0.011));
  CHECK(run.split[Activity::compute].value() == near(run.time.value()));
  CHECK(run.serving.value().times[1].first_token.value() == near(0.183));
}

TEST_CASE("a change to the released members of a scenario's Serving has its effect") {
  const auto run_with = [](const std::function<void(Serving&)>& change) {
    Scenario scenario = read_scenario(ScenarioFile("instances_deadline").resolved_with({}));
    Serving serving = *scenario.programs.front().serving;
    change(serving);
    scenario.programs.front().serving = std::make_shared<const Serving>(serving);
    return run_scenario(scenario, {}).front();
  };
  // Four instances serve the four requests at once, and two serve them in two turns.
  const RunResult as_read = run_with([](Serving&) {});
  const RunResult halved = run_with([](Serving& serving) {
    serving.instances = 2;
    serving.gpus.resize(4);
  });
  CHECK(halved.time / as_read.time == doctest::Approx(2).epsilon(0.01));
  check_contains(halved.warnings.back(), "the program changed its Serving");
  const RunResult own_steps = run_with([](Serving& serving) {
    serving.step = [gpu = serving.gpus.front()](const StepPoint& point) { return plain_step(gpu, point); };
  });
  CHECK(own_steps.time.value() == near(8 * 0.011));
}

TEST_CASE("the released reader of a table still gives a list of requests") {
  const Node list = parse_request_table({"trace.csv", "at_ms,prompt,output\n250,300,7\n"});
  CHECK(read_requests(list, 5).front().at.value() == near(0.25));
  CHECK(read_requests(list, 5).front().length() == 312);
}

}  // namespace
}  // namespace icsim::test
