#include <algorithm>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "fit/steps.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/import/words.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim::fit {
namespace {

Seconds time_of(const StepSample& sample, const Costs& costs) {
  Seconds sum;
  for (const auto& [compute, count] : sample.operators)
    sum += operator_time(compute, 0, sample.gpu, &costs, sample.launch).time() * count;
  return sum;
}

struct SimulatedStep {
  Scenario scenario;
  RunResult run;

  explicit SimulatedStep(const std::string& yaml)
      : scenario(
            read_scenario(ScenarioFile("step", {parse_yaml(yaml, "a measured step")}).resolved_with({}))),
        run(run_scenario(scenario, {.textbook = false}).front()) {}

  /// With the operators that `counts` picks.
  StepSample sample(StepSample named, const std::function<bool(const Task&)>& counts) const {
    const Program& program = scenario.programs.front();
    named.generation = scenario.platform->software().generation;
    named.costs = scenario.platform->software().costs;
    named.gpu = scenario.platform->device(scenario.platform->gpus().front());
    named.launch = run.launch;
    std::map<std::tuple<std::string_view, Flops, Bytes>, StepSample::Operator> alike;
    for (const Task& task : program.tasks) {
      const auto* compute = std::get_if<Compute>(&task.work);
      if (compute != nullptr && task.stage + 1 == program.stage_memory.size() && counts(task))
        ++alike
              .try_emplace({task.operation, compute->flops, compute->extra_bytes},
                           StepSample::Operator{*compute})
              .first->second.count;
    }
    for (const auto& [key, like] : alike) named.operators.push_back(like);
    return named;
  }

  StepSample whole(StepSample named) const {
    named = sample(std::move(named), [](const Task&) { return true; });
    named.predicted = run.time;
    named.computing = run.time - run.step.value_or(StepResult()).communication;
    return named;
  }
};

Seconds seconds_in(const std::string& text, double unit) { return Seconds(std::stod(text) * unit); }

void add_whole_steps(const TextFile& file, std::vector<StepSample>& samples) {
  for (const Record& row : records_of(file)) {
    const auto at = [&](const char* key) { return row.at(key).text; };
    const bool trains = at("phase") == "train";
    // NeMo splits the sequence wherever it has TP.
    const SimulatedStep step(fmt::format(
        "{{platform: {}, nodes: {}, stack: {}, workload: {{kind: llm, model: {}, phase: {}, dtype: {}, "
        "batch: {}, context: {}, "
        "parallel: {{tp: {}, pp: {}, cp: {}, dp: {}, virtual_stages: {}, sequence: {}}}}}}}",
        at("platform"), at("nodes"), at("stack"), at("model"), at("phase"), at("dtype"), at("batch"),
        at("context"), at("tp"), at("pp"), at("cp"), at("dp"), at("virtual_stages"), trains));
    samples.push_back(
        step.whole({trains ? "NeMo training" : "vLLM decode", at("platform") + at("model") + at("phase"),
                    at("platform") + ' ' + step.run.description, seconds_in(at("time_ms"), 1e-3)}));
  }
}

void add_layer_parts(const TextFile& file, std::vector<StepSample>& samples) {
  for (const Record& row : records_of(file)) {
    const auto at = [&](const char* key) { return row.at(key).text; };
    const SimulatedStep step(
        fmt::format("{{platform: hgx_h100, stack: vllm, fidelity: analytic, workload: {{kind: llm, model: "
                    "{}, phase: {}, batch: {}, context: {}, parallel: {{tp: {}}}}}}}",
                    at("model"), at("phase"), at("batch"), at("context"), at("tp")));
    for (const ComputeKind kind : {ComputeKind::gemm, ComputeKind::attention}) {
      const bool is_gemm = kind == ComputeKind::gemm;
      StepSample sample = step.sample(
          {is_gemm ? "a layer's products" : "a layer's attention", at("model"), step.run.description,
           seconds_in(at(is_gemm ? "gemm_us" : "attention_us"), 1e-6)},
          [&](const Task& task) {
            return task.label.starts_with("layer 1 ") && std::get<Compute>(task.work).kind == kind;
          });
      sample.predicted = sample.computing = time_of(sample, sample.costs);
      samples.push_back(std::move(sample));
    }
  }
}

void add_gpt_runs(const Words& cells, std::vector<StepSample>& samples) {
  for (const bool is_full : {true, false}) {
    const std::size_t hidden = std::stoul(cells[2]);
    const SimulatedStep step(
        fmt::format("{{platform: dgx_a100, nodes: {3}, workload: {{kind: llm, phase: train, context: 2048, "
                    "batch: {5}, micro_batch: {6}, recompute: {7}, "
                    "parallel: {{tp: 8, pp: {3}, virtual_stages: {4}, sequence: {8}}}, model: {{layers: {0}, "
                    "hidden: {1}, heads: {2}, head_size: {9}, "
                    "feed_forward: {10}, vocabulary: 51200, gated: false, tied_embeddings: true}}}}}}",
                    cells[1], hidden, cells[3], cells[4], cells[5], cells[6], cells[7],
                    is_full ? "full" : "selective", !is_full, hidden / std::stoul(cells[3]), 4 * hidden));
    samples.push_back(step.whole({"GPT training", cells[0], cells[0] + (is_full ? " full" : " selective"),
                                  seconds_in(cells[is_full ? 8 : 9], 1)}));
  }
}

/// With the network alone, each GPU is in a node of its own.
void add_exchanges(const Words& cells, std::vector<StepSample>& samples) {
  const std::size_t ranks = std::stoul(cells[0]);
  for (const std::size_t stride : {8, 1}) {
    const std::size_t column = stride == 8 ? 1 : 3;
    if (cells[column].empty()) continue;
    std::string gpus;
    for (std::size_t rank = 0; rank < ranks; ++rank) gpus += fmt::format("gpu{},", rank * stride);
    const SimulatedStep step(
        fmt::format("{{platform: hgx_h800, nodes: {}, stack: vllm, fidelity: {}, workload: {{kind: llm, "
                    "dtype: fp8, context: 1, batch: {}, parallel: {{ep: {}}}, gpus: [{}], "
                    "model: {{layers: 1, hidden: 7168, heads: 1, head_size: 1, feed_forward: 1, vocabulary: "
                    "1, experts: {{count: 256, per_token: 8}}}}}}}}",
                    ranks * stride / 8, ranks > 16 ? "analytic" : "packet", 128 * ranks, ranks, gpus));
    for (const CriticalOperation& operation : step.run.step.value_or(StepResult()).critical) {
      if (operation.name != "dispatch" && operation.name != "combine") continue;
      samples.push_back(step.sample(
          {"DeepEP", stride == 8 ? "network" : "nvlink",
           fmt::format("EP{} {}, {}", ranks, operation.name, stride == 8 ? "network only" : "with NVLink"),
           seconds_in(cells[column + (operation.name == "combine" ? 1 : 0)], 1e-6), operation.time},
          [](const Task&) { return false; }));
      samples.back().exchanges = 1;
    }
  }
}

}  // namespace

Seconds StepSample::priced(const Costs& other) const {
  if (price) return price(other);
  const double growth = operators.empty() ? 0 : time_of(*this, other) / time_of(*this, costs) - 1;
  return predicted + computing * growth + (other.token_exchange - costs.token_exchange) * exchanges;
}

std::vector<StepSample> simulate_steps(const std::filesystem::path& folder) {
  std::vector<StepSample> samples;
  add_whole_steps(TextFile::load(folder / "llm_steps.csv"), samples);
  add_layer_parts(TextFile::load(folder / "h100_layers.csv"), samples);
  add_overlaps(TextFile::load(folder / "h100_overlap.csv"), samples);
  for (const std::string& line : TextFile::load(folder / "README.md").lines()) {
    if (!line.starts_with("| ")) continue;
    Words cells;
    for (const std::string& cell : split(line.substr(1, line.size() - 2), '|'))
      cells.emplace_back(trimmed(cell));
    if (cells.size() == 10 && to_count(cells[1])) add_gpt_runs(cells, samples);
    if (cells.size() == 5 && to_count(cells[0])) add_exchanges(cells, samples);
  }
  return samples;
}

}  // namespace icsim::fit
