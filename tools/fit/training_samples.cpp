#include <fmt/format.h>

#include "fit/collection.hpp"
#include "fit/simulated_step.hpp"
#include "icsim/core/text.hpp"

namespace icsim::fit {
namespace {

/// An empty cell counts as 1.
std::size_t number_in(const Record& row, const char* key) {
  return row.at(key).text.empty() ? 1 : std::stoul(row.at(key).text);
}

/// Gives a bundled name, or the shape of a model that is not bundled, from its training recipe.
std::string model_of(const std::string& name, const std::string& layers) {
  const auto like_gpt = [](int depth, int hidden, int vocabulary) {
    return fmt::format(
        "{{layers: {}, hidden: {}, heads: {}, head_size: 128, feed_forward: {}, vocabulary: {}, gated: "
        "false, "
        "tied_embeddings: true}}",
        depth, hidden, hidden / 128, 4 * hidden, vocabulary);
  };
  const std::map<std::string, std::string> shapes{
      {"grok-1",
       "{layers: " + layers +
           ", hidden: 6144, heads: 48, kv_heads: 8, head_size: 128, feed_forward: 32768, vocabulary: 128256, "
           "experts: {count: 8, per_token: 2}}"},
      {"qwen3-30b-a3b",
       "{layers: 48, hidden: 2048, heads: 32, kv_heads: 4, head_size: 128, feed_forward: 6144, vocabulary: "
       "151936, "
       "qk_norm: true, experts: {count: 128, per_token: 8, width: 768}}"},
      {"nemotron-4-15b",
       "{layers: 32, hidden: 6144, heads: 48, kv_heads: 8, head_size: 128, feed_forward: 24576, vocabulary: "
       "256000, "
       "gated: false}"},
      {"gpt3-175b", like_gpt(96, 12288, 51200)},
      {"mpt-7b", like_gpt(32, 4096, 50368)},
      {"mpt-70b", like_gpt(80, 8192, 50368)}};
  return shapes.contains(name) ? shapes.at(name) : name;
}

std::string platform_of(const std::string& name) {
  // This H100 is capped at 500 of its 700 W. Power goes with the cube of the clock, which leaves 0.894 of it.
  if (name == "h100_hbm2e_500w")
    return "{base: hgx_h100, scale: {flops: 0.894}, devices: {gpu: {memory: 96GiB, memory_bandwidth: "
           "2400GB/s}}}";
  return name == "gb200_nvl72" ? "{base: gb200_nvl72, cluster: {domain: {nodes: 16}}}" : name;
}

/// Megatron counts the EP ranks among the replicas, and TP's other GPUs among the EP ranks.
std::string layout_of(const Record& row) {
  const auto number = [&](const char* key) { return number_in(row, key); };
  const bool has_experts = number("ep") > 1;
  const std::size_t ep = has_experts ? number("ep") * number("etp") / number("tp") : 1;
  return fmt::format("{{tp: {}, cp: {}, ep: {}, dp: {}, pp: {}, virtual_stages: {}, sequence: true{}}}",
                     number("tp"), number("cp"), ep, number("dp") / ep, number("pp"),
                     number("virtual_stages"),
                     has_experts ? fmt::format(", expert_tp: {}", number("etp")) : "");
}

std::string options_of(const Record& row) {
  const auto says = [&](const char* key, const char* words) {
    return row.at(key).text.find(words) != std::string::npos;
  };
  std::string keys = row.at("ep").text != "1" ? ", routing: even" : "";
  if (!row.at("micro_batch").text.empty()) keys += ", micro_batch: " + row.at("micro_batch").text;
  if (says("sharding", "fsdp")) keys += ", weights: sharded";
  if (says("recompute", "full") || says("recompute", "selective"))
    keys += ", recompute: " + row.at("recompute").text;
  if (says("caveats", "1f1b overlap")) keys += ", two_batch_overlap: true";
  if (says("caveats", "dispatcher A2A")) keys += ", dispatch: all_to_all";
  if (says("caveats", "async TP")) keys += ", tp_overlap: true";
  return keys;
}

/// Fills in what a source's table leaves out but its framework fixes. Llama 3 interleaved its stages layer by
/// layer, and torchtitan cuts a batch into as many micro-batches as it has stages.
void fill_in(Record& row) {
  const auto number = [&](const char* key) { return number_in(row, key); };
  if (row.at("framework").text == "Meta's own") row.at("virtual_stages").text = "8";
  if (row.at("framework").text.starts_with("torchtitan") && row.at("micro_batch").text.empty())
    row.at("micro_batch").text = std::to_string(number("batch") / number("dp") / number("pp"));
}

}  // namespace

void add_training_steps(const TextFile& file, std::size_t most_gpus, std::vector<StepSample>& samples) {
  for (Record row : records_of(file)) {
    fill_in(row);
    const auto at = [&](const char* key) { return row.at(key).text; };
    if (number_in(row, "tp") * number_in(row, "cp") * number_in(row, "pp") * number_in(row, "dp") > most_gpus)
      continue;
    const SimulatedStep step(
        fmt::format("{{platform: {}, nodes: {}, fidelity: analytic, workload: {{kind: llm, phase: train, "
                    "attention: fused, model: {}, "
                    "dtype: {}, batch: {}, context: {}, parallel: {}{}}}}}",
                    platform_of(at("platform")), at("nodes"), model_of(at("model"), at("layers")),
                    at("dtype"), at("batch"), at("context"), layout_of(row), options_of(row)));
    const std::string set = at("kind") == "dense"     ? "dense training"
                            : at("kind") == "fsdp"    ? "FSDP training"
                            : at("model") == "grok-1" ? "training of few large experts"
                                                      : "training of many small experts";
    const MemoryUse memory = step.run.step.value_or(StepResult()).memory;
    samples.push_back(step.whole(
        {set, at("model"),
         fmt::format("{} in {} on {}, {}, {}{}", at("model"), at("dtype"), at("platform"), at("framework"),
                     step.run.description, memory.fits() ? "" : ", needs " + decimal_text(memory.total())),
         seconds_in(at("time_ms"), 1e-3)}));
    // One layout of small experts took 11.0, 9.9 and 6.6 s in three releases, and the FSDP runs are of four
    // frameworks.
    samples.back().weight = at("kind") == "dense" ? 0.6 : 0.3;
  }
}

}  // namespace icsim::fit
