#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

json candidate(const json& plan, const std::string& name) {
  for (const json& each : plan["candidates"]) {
    if (each["name"] == name) return each;
  }
  FAIL("no candidate ", name);
  return {};
}

const std::string plan_deadline = "icsim plan scenarios/instances_deadline.yaml --json ";

TEST_CASE("the plan picks 4 x TP2, lists the other costs, and says why one GPU is dropped") {
  const json plan = Workspace().json_of(plan_deadline);
  CHECK(plan["best"]["name"] == "4 x TP2");
  CHECK(plan["best"]["limit"] == "memory_bandwidth");
  CHECK(plan["best"]["calibrated"] == false);
  CHECK(candidate(plan, "2 x TP4")["gpu_seconds_per_request"].get<double>() == near(0.255149, 0.01));
  CHECK(candidate(plan, "1 x TP8")["gpu_seconds_per_request"].get<double>() == near(0.439210, 0.01));
  CHECK(candidate(plan, "1 x TP8")["frontier"] == false);
  CHECK(candidate(plan, "2 x TP2")["status"] == "misses_deadline");
  check_contains(candidate(plan, "TP1")["reason"], "memory: a GPU needs 102 GB");
}

TEST_CASE("goals, prices, the model's error and the shortlist change the plan") {
  const Workspace space;
  // TP4 costs 7.1 % more.
  CHECK(candidate(space.json_of(plan_deadline + "--set plan.error=0.06"), "2 x TP4")["too_close_to_call"] ==
        false);
  CHECK(candidate(space.json_of(plan_deadline + "--set plan.error=0.08"), "2 x TP4")["too_close_to_call"] ==
        true);
  CHECK(space.json_of(plan_deadline +
                      "--set plan.goal=latency --set workload.requests.count=1")["best"]["name"] ==
        "1 x TP8");
  CHECK(candidate(space.json_of(plan_deadline + "--set plan.shortlist=1"), "2 x TP4")["simulated"] == false);
  const json priced = space.json_of(plan_deadline +
                                    "--set 'plan={goal: cost, platforms: [{platform: hgx_h100, price: 3.6}, "
                                    "{platform: hgx_h200, price: 36}]}'");
  CHECK(priced["best"]["platform"] == "hgx_h100");
  CHECK(priced["best"]["cost_per_million_tokens"].get<double>() == near(0.238222 / 8 * 1e-3 * 1e6, 0.01));
  check_contains(space.run(plan_deadline + "--set plan.goal=cost").errors, "needs a 'price'");
  CHECK(space.json_of(plan_deadline + "--set workload.deadline=1ms")["best"].is_null());
}

TEST_CASE("a sweep does not call a point the fastest that misses its deadline or does not fit") {
  const Workspace space;
  const std::string served =
      space.output_of("icsim sweep instances_deadline --vary workload.deadline=1ms,1s");
  check_contains(served, "misses the deadline");
  check_contains(served, "deadline=1s: 119");
  check_contains(space.output_of("icsim sweep hgx_h100_tp8 --vary workload.parallel.tp=1"),
                 "but it does not fit");
}

TEST_CASE("a plan's winner still meets its deadline under a long load, at the cost that the plan gave" *
          is_long) {
  const Workspace space;
  space.write("plan.yaml",
              "{platform: hgx_h100, nodes: 2, stack: vllm, fidelity: analytic, plan: {layouts: [{tp: 1}, "
              "{tp: 2}]}, workload: {kind: serving, "
              "model: llama-3.1-8b, requests: {count: 600, rate: 60/s, prompt: [500, 2000], output: [100, "
              "300]}, on_time: 0.95, "
              "deadline: {first_token: 1s, per_token: 20ms}}}");
  const json plan = space.json_of("icsim plan plan.yaml --json");
  const std::string command =
      plan["command"].get<std::string>() + " --json --set workload.requests.count=9000";
  const json run = space.json_of(command)["runs"][0];
  CHECK(run["meets_deadline"] == true);
  CHECK(run["gpu_seconds_per_request"].get<double>() ==
        near(plan["best"]["gpu_seconds_per_request"].get<double>(), 0.05));
  CHECK(std::ranges::any_of(plan["candidates"], [](const json& each) {
    return each.contains("prefill") && each["status"] == "feasible";
  }));
  const json overloaded = space.json_of(
      "icsim plan plan.yaml --json --set workload.requests.rate=2000/s --set workload.deadline=1000s");
  CHECK(overloaded["best"].is_null());
  CHECK(overloaded["candidates"][0]["reason"] == "the load never settles");
}

TEST_CASE("a step is planned too, and a power budget drops what needs more nodes") {
  const json plan = Workspace().json_of(
      "icsim plan scenarios/hgx_h100_tp8.yaml --json --set stack=ideal --set nodes=2 --set 'plan={goal: "
      "latency, power_budget: 20kW}'");
  CHECK(plan["best"]["name"] == "TP8");
  CHECK(plan["best"]["latency_s"].get<double>() == near(5.14696e-3, 0.01));
  CHECK(candidate(plan, "TP16")["reason"] == "power: it draws 20.4 kW, over the budget of 20 kW");
}

}  // namespace

}  // namespace icsim::test
