#include <algorithm>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "fit/simulated_step.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/import/words.hpp"

namespace icsim::fit {
namespace {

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
    samples.push_back(step.whole(
        {trains ? "NeMo training" : "vLLM decode", trains ? at("model") : at("platform") + at("model"),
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
      samples.push_back(
          step.part({is_gemm ? "a layer's products" : "a layer's attention", at("model"),
                     step.run.description, seconds_in(at(is_gemm ? "gemm_us" : "attention_us"), 1e-6)},
                    [&](const Task& task) {
                      return task.label.starts_with("layer 1 ") && std::get<Compute>(task.work).kind == kind;
                    }));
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

}  // namespace

std::vector<StepSample> simulate_steps(const std::filesystem::path& folder, std::size_t most_gpus) {
  std::vector<StepSample> samples;
  add_whole_steps(TextFile::load(folder / "llm_steps.csv"), samples);
  add_layer_parts(TextFile::load(folder / "h100_layers.csv"), samples);
  add_training_steps(TextFile::load(folder / "train_steps.csv"), most_gpus, samples);
  add_grouped_products(TextFile::load(folder / "h100_experts.csv"), samples);
  add_dispatches(TextFile::load(folder / "expert_dispatch.csv"), samples);
  add_overlaps(TextFile::load(folder / "h100_overlap.csv"), samples);
  for (const std::string& line : TextFile::load(folder / "README.md").lines()) {
    if (!line.starts_with("| ")) continue;
    Words cells;
    for (const std::string& cell : split(line.substr(1, line.size() - 2), '|'))
      cells.emplace_back(trimmed(cell));
    if (cells.size() == 10 && to_count(cells[1])) add_gpt_runs(cells, samples);
    if (cells.size() == 5 && to_count(cells[0])) add_published_dispatches(cells, samples);
  }
  return samples;
}

}  // namespace icsim::fit
