#include <algorithm>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "fit/simulated_step.hpp"

namespace icsim::fit {
namespace {

/// A Benchmark is one measured run of dispatch kernels. Each sends tokens of 7,168 elements to 8 of 256
/// experts.
struct Benchmark {
  std::string platform;
  std::size_t ranks = 0;
  std::size_t tokens = 0;
  std::string keys;
  bool is_prefill = false;
  /// The ranks lie this many GPUs apart.
  std::size_t stride = 1;
};

/// Runs the benchmark's dispatch or combine by itself, and prices it by what it asked of the software.
StepSample exchange_sample(StepSample named, const Benchmark& test, std::string_view operation) {
  std::string gpus;
  for (std::size_t rank = 0; rank < test.ranks; ++rank) gpus += fmt::format("gpu{},", rank * test.stride);
  // DeepEP's test of its normal kernels lets a token reach four nodes at most.
  const bool is_limited = test.is_prefill && test.ranks > 32;
  Scenario scenario = scenario_of(fmt::format(
      "{{platform: {}, nodes: {}, stack: vllm, fidelity: analytic, workload: {{kind: llm, dtype: fp8, "
      "routing: even, phase: {}, "
      "context: {}, batch: {}, parallel: {{ep: {}}}, gpus: [{}], model: {{layers: 1, hidden: 7168, heads: 1, "
      "head_size: 1, feed_forward: 1, vocabulary: 1, experts: {{count: 256, per_token: 8{}}}}}{}}}}}",
      test.platform, test.ranks * test.stride / (test.platform == "gb200_nvl72" ? 4 : 8),
      test.is_prefill ? "prefill" : "decode", test.is_prefill ? test.tokens : 1,
      test.ranks * (test.is_prefill ? 1 : test.tokens), test.ranks, gpus,
      is_limited ? ", groups: 8, groups_per_token: 4" : "", test.keys));
  Program& program = scenario.programs.front();
  const Task exchange{std::string(operation),
                      std::ranges::find(program.tasks, operation, &Task::operation)->work};
  program = {.groups = program.groups, .tasks = {exchange}};
  const RunResult run = run_scenario(scenario, {.textbook = false}).front();
  named = on_platform(std::move(named), scenario);
  named.predicted = run.time;
  named.price = [bill = run.collective.value_or(CollectiveResult()).bill.value_or(CollectiveCosts())](
                    const Costs& costs) { return bill.time(costs); };
  return named;
}

}  // namespace

void add_dispatches(const TextFile& file, std::vector<StepSample>& samples) {
  for (const Record& row : records_of(file)) {
    const auto at = [&](const char* key) { return row.at(key).text; };
    const bool is_rack = at("machine") == "GB200";
    const std::size_t tokens = std::stoul(at("tokens_per_rank"));
    const Benchmark test{is_rack ? "gb200_nvl72" : "hgx_h100", std::stoul(at("ep")), tokens,
                         is_rack ? ", dispatch_dtype: nvfp4" : "",
                         at("kernel").starts_with("DeepEP") && tokens >= 512};
    // Each kind of kernel has figures of its own, so a fit can hold out one EP width of it but not the whole
    // kind.
    samples.push_back(exchange_sample({"dispatch and combine", "EP" + at("ep"),
                                       fmt::format("{} on {}, EP{} {} of {} tokens", at("kernel"),
                                                   at("machine"), at("ep"), at("op"), tokens),
                                       seconds_in(at("time_us"), 1e-6)},
                                      test, at("op")));
    samples.back().weight = at("machine") != "EFA" ? 1 : 0;
  }
}

/// With the network alone, each GPU is in a node of its own.
void add_published_dispatches(const std::vector<std::string>& cells, std::vector<StepSample>& samples) {
  for (std::size_t column = 1; column < cells.size() && !cells[column].empty(); ++column) {
    const bool has_nvlink = column > 2;
    const std::string operation = column % 2 == 1 ? "dispatch" : "combine";
    samples.push_back(exchange_sample(
        {"DeepEP", "H800",
         fmt::format("EP{} {}, {}", cells[0], operation, has_nvlink ? "with NVLink" : "network only"),
         seconds_in(cells[column], 1e-6)},
        {.platform = "hgx_h800",
         .ranks = std::stoul(cells[0]),
         .tokens = 128,
         .stride = has_nvlink ? 1U : 8U},
        operation));
  }
}

void add_grouped_products(const TextFile& file, std::vector<StepSample>& samples) {
  for (const Record& row : records_of(file)) {
    const auto at = [&](const char* key) { return row.at(key).text; };
    const std::size_t ranks = std::stoul(at("ep"));
    const Scenario scenario =
        scenario_of(fmt::format("{{platform: hgx_h100, nodes: {}, stack: vllm, workload: {{kind: llm, model: "
                                "{}, phase: prefill, routing: even, "
                                "context: {}, batch: {}, parallel: {{ep: {}}}}}}}",
                                (ranks + 7) / 8, at("model"), at("tokens_per_rank"), ranks, ranks));
    const std::vector<Task>& tasks = scenario.programs.front().tasks;
    const auto& products = std::get<Compute>(std::ranges::find(tasks, "experts", &Task::operation)->work);
    StepSample sample{"a layer's grouped products", at("model"),
                      fmt::format("{}, EP{}, {} tokens a rank", at("model"), ranks, at("tokens_per_rank")),
                      seconds_in(at("products_us"), 1e-6)};
    samples.push_back(sample_of_operators(on_platform(std::move(sample), scenario), {{products, 1}}));
  }
}

}  // namespace icsim::fit
