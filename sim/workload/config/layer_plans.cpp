// Families say in many ways which layer is of which kind. This file reads them all.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

using Mixer = LayerPlan::Mixer;
using Block = LayerPlan::Block;
using Plans = std::vector<LayerPlan>;
using Vocabulary = std::map<std::string_view, LayerPlan>;

template <class Meaning>
const Meaning& meaning_of(const Node& entry, const std::map<std::string_view, Meaning>& meanings) {
  const auto found = meanings.find(entry.scalar());
  if (found == meanings.end()) refuse(entry, "a kind of layer");
  return found->second;
}

/// Gives the plans of the first key that has an entry for each layer, or nothing.
Plans plans_by_entries(Config& config, std::size_t layers) {
  static const std::vector<std::pair<std::string_view, Vocabulary>> keys{
      {"hybrid_override_pattern",
       {{"*", {}}, {"M", {Mixer::linear}}, {"-", {Mixer::none}}, {"E", {Mixer::none, Block::experts}}}},
      {"layer_types",
       {{"full_attention", {}},
        {"attention", {}},
        {"sliding_attention", {Mixer::sliding}},
        {"chunked_attention", {Mixer::chunked}},
        {"linear_attention", {Mixer::linear}},
        {"mamba", {Mixer::linear}},
        {"mlp", {Mixer::none}},
        {"moe", {Mixer::none, Block::experts}},
        {"deepseek_sparse_attention", {.is_sparse = true}},
        {"minimax_m3_sparse", {.is_sparse = true}},
        {"compressed_sparse_attention", {.mixer = Mixer::sliding, .is_sparse = true, .compression = 4}},
        {"heavily_compressed_attention", {.mixer = Mixer::sliding, .compression = 128}}}},
      {"compress_ratios",
       {{"0", {Mixer::sliding}},
        {"4", {.mixer = Mixer::sliding, .is_sparse = true, .compression = 4}},
        {"128", {.mixer = Mixer::sliding, .compression = 128}}}},
      {"attn_type_list", {{"0", {Mixer::linear}}, {"1", {}}}},
      {"hybrid_layer_pattern", {{"0", {}}, {"1", {Mixer::sliding}}}}};
  Plans plans;
  for (const auto& [key, vocabulary] : keys) {
    const std::vector<Node> entries = config.per_layer(key, layers);
    if (!plans.empty()) continue;
    for (const Node& entry : entries) plans.push_back(meaning_of(entry, vocabulary));
  }
  return plans;
}

/// Says for each layer whether its number, counted from 0, leaves `offset` when divided by `period`.
std::vector<bool> periodic(std::size_t layers, std::size_t period, std::size_t offset) {
  std::vector<bool> chosen(layers);
  for (std::size_t layer = offset; layer < layers; layer += period) chosen[layer] = true;
  return chosen;
}

std::vector<bool> last_of_every(std::size_t layers, std::size_t period) {
  return periodic(layers, period, period - 1);
}

std::vector<bool> opposite(std::vector<bool> chosen) {
  chosen.flip();
  return chosen;
}

/// Gives `otherwise` for every layer if the key is missing.
std::vector<bool> flags_of(Config& config, std::string_view key, std::size_t layers, bool otherwise) {
  std::vector<bool> flags(layers, otherwise);
  const std::vector<Node> entries = config.per_layer(key, layers);
  for (std::size_t i = 0; i < entries.size(); ++i) flags[i] = read_whole_number(entries[i], 0, 1) == 1;
  return flags;
}

std::vector<bool> linear_layers(Config& config, std::size_t layers) {
  if (config.find("linear_attn_config.kda_layers") != nullptr)
    return config.listed_layers("linear_attn_config.kda_layers", layers, 1);
  if (const std::size_t period = config.number("full_attention_interval"))
    return opposite(last_of_every(layers, period));
  if (const std::size_t period = config.number("attn_layer_period"))
    return opposite(periodic(layers, period, config.number("attn_layer_offset")));
  if (config.find("attn_layer_indices") != nullptr)
    return opposite(config.listed_layers("attn_layer_indices", layers));
  if (config.flag("lightning_attention") || config.find("mamba_d_state") != nullptr)
    reject(config.text().at, "this config does not say which of its layers are linear; add 'layer_types'");
  return std::vector<bool>(layers);
}

/// Llama 4 cuts the context into chunks in the layers that have rotary positions, which it marks with 1.
std::vector<bool> chunked_layers(Config& config, std::size_t layers) {
  if (config.number("attention_chunk_size", 0, most_tokens) == 0) return std::vector<bool>(layers);
  if (is_set(config.find("no_rope_layers"))) return flags_of(config, "no_rope_layers", layers, true);
  return opposite(last_of_every(layers, config.number("no_rope_layer_interval", layers + 1)));
}

std::vector<bool> sliding_layers(Config& config, std::size_t layers) {
  std::vector<bool> slides(layers);
  if (sliding_window(config) == 0) return slides;
  const Node* pattern = config.find("sliding_window_pattern");
  if (is_set(pattern) && pattern->is_scalar() && !split_number(pattern->text)) {
    // A text like LLLG gives local and global layers, and repeats.
    if (pattern->text.find_first_not_of("LG") != std::string::npos) refuse(*pattern, "a kind of layer");
    for (std::size_t i = 0; i < layers; ++i) slides[i] = pattern->text[i % pattern->text.size()] == 'L';
    return slides;
  }
  if (const std::size_t period = config.number("sliding_window_pattern"))
    return opposite(last_of_every(layers, period));
  for (std::size_t i = config.number("max_window_layers"); i < layers; ++i) slides[i] = true;
  return slides;
}

Plans plans_by_rules(Config& config, std::size_t layers) {
  const std::vector<bool> linear = linear_layers(config, layers);
  const std::vector<bool> chunked = chunked_layers(config, layers);
  const std::vector<bool> sliding = sliding_layers(config, layers);
  Plans plans(layers);
  for (std::size_t i = 0; i < layers; ++i) {
    if (sliding[i]) plans[i].mixer = Mixer::sliding;
    if (chunked[i]) plans[i].mixer = Mixer::chunked;
    if (linear[i]) plans[i].mixer = Mixer::linear;
  }
  return plans;
}

std::vector<bool> indexing_layers(Config& config, std::size_t layers) {
  static const std::map<std::string_view, bool> indexes{
      {"full", true}, {"shared", false}, {"F", true}, {"S", false}};
  std::vector<Node> entries = config.per_layer("index_topk_pattern", layers);
  if (is_set(config.find("indexer_types"))) entries = config.per_layer("indexer_types", layers);
  const std::size_t period = config.number("index_topk_freq", 1);
  const std::size_t offset =
      config.find("index_skip_topk_offset") != nullptr ? config.number("index_skip_topk_offset") : 2;
  std::vector<bool> chosen(layers);
  for (std::size_t i = 0; i < layers; ++i)
    chosen[i] =
        entries.empty() ? i + 1 < offset || (i + 1 - offset) % period == 0 : meaning_of(entries[i], indexes);
  return chosen;
}

void plan_sparse_attention(Config& config, Plans& plans) {
  const Node* blocks = config.find("sparse_attention_config");
  const bool by_blocks = is_set(blocks) && config.flag("sparse_attention_config.use_sparse_attention", true);
  if (blocks != nullptr && !by_blocks) config.accept(*blocks);
  const std::vector<bool> sparse =
      by_blocks ? flags_of(config, "sparse_attention_config.sparse_attention_freq", plans.size(), true)
                : std::vector<bool>(plans.size(), config.number("index_topk") > 0);
  const std::vector<bool> indexing = indexing_layers(config, plans.size());
  constexpr std::string_view no_values_key = "sparse_attention_config.sparse_disable_index_value";
  const std::vector<bool> has_no_values = flags_of(config, no_values_key, plans.size(), true);
  for (std::size_t i = 0; i < plans.size(); ++i) {
    LayerPlan& plan = plans[i];
    plan.is_sparse = plan.is_sparse || (plan.mixer == Mixer::full && sparse[i]);
    plan.has_indexer = plan.is_sparse && indexing[i];
    if (plan.is_sparse && !has_no_values[i])
      refuse(*config.find(no_values_key), "an indexer with values of its own");
  }
}

std::vector<bool> expert_layers_by_rules(Config& config, std::size_t layers) {
  const Node* frequency = config.find("moe_layer_freq");
  std::vector<bool> chosen = frequency != nullptr && frequency->is_list()
                                 ? flags_of(config, "moe_layer_freq", layers, true)
                                 : periodic(layers, config.number("moe_layer_freq", 1), 0);
  const std::vector<bool> in_period =
      periodic(layers, config.number("expert_layer_period", 1), config.number("expert_layer_offset"));
  const std::vector<bool> in_step = last_of_every(layers, config.number("decoder_sparse_step", 1));
  const std::vector<bool> dense = config.listed_layers("mlp_only_layers", layers);
  const std::size_t first = config.number("first_k_dense_replace");
  const Node* end = config.find("moe_layer_end_index");
  const std::size_t last =
      end == nullptr || end->text == "-1" ? layers : config.number("moe_layer_end_index");
  for (std::size_t i = 0; i < layers; ++i)
    chosen[i] = chosen[i] && in_period[i] && in_step[i] && !dense[i] && i >= first && i <= last;
  return chosen;
}

std::vector<bool> expert_layers(Config& config, std::size_t layers) {
  static const std::map<std::string_view, bool> routes{
      {"dense", false}, {"sparse", true}, {"moe", true}, {"hash_moe", true}};
  std::vector<bool> chosen = expert_layers_by_rules(config, layers);
  if (config.find("moe_layers") != nullptr) chosen = config.listed_layers("moe_layers", layers);
  const std::vector<Node> types = config.per_layer("mlp_layer_types", layers);
  for (std::size_t i = 0; i < types.size(); ++i) chosen[i] = meaning_of(types[i], routes);
  return chosen;
}

void plan_blocks(Config& config, const Model& model, Plans& plans) {
  // Nemotron-H counts a mixer and a feed-forward block as a layer each.
  const bool has_half_layers = config.find("hybrid_override_pattern") != nullptr ||
                               std::ranges::count(plans, Mixer::none, &LayerPlan::mixer) > 0;
  const std::vector<bool> routed = expert_layers(config, plans.size());
  for (std::size_t i = 0; i < plans.size(); ++i) {
    LayerPlan& plan = plans[i];
    if (has_half_layers && plan.mixer != Mixer::none) plan.block = Block::none;
    if (!has_half_layers && model.experts.count > 0 && routed[i]) plan.block = Block::experts;
    if (plan.block == Block::experts && model.experts.count == 0)
      reject(config.text().at, "this config has layers of experts and no 'n_routed_experts' above 1; add it");
  }
}

}  // namespace

std::size_t sliding_window(Config& config) {
  const Node* size = config.find("sliding_window");
  if (!config.flag("use_sliding_window", true) || size == nullptr || size->text == "-1") return 0;
  return config.number("sliding_window", 0, most_tokens);
}

std::size_t count_layers(Config& config) {
  if (config.find("num_hidden_layers") == nullptr) {
    for (const std::string_view key : {"hybrid_override_pattern", "layer_types"}) {
      const Node* list = config.find(key);
      const std::size_t size = list == nullptr ? 0 : std::max(list->text.size(), list->children.size());
      if (size > 0 && size <= most_count) return size;
    }
  }
  return config.required("num_hidden_layers", most_count);
}

Plans plan_layers(Config& config, const Model& model) {
  Plans plans = plans_by_entries(config, model.layers);
  if (plans.empty()) plans = plans_by_rules(config, model.layers);
  for (LayerPlan& plan : plans) {
    if (plan.compression == 0) continue;
    plan.compression = config.number(plan.is_sparse ? "compress_rates.compressed_sparse_attention"
                                                    : "compress_rates.heavily_compressed_attention",
                                     plan.compression);
  }
  plan_sparse_attention(config, plans);
  plan_blocks(config, model, plans);
  apply_layer_overrides(config, model, plans);
  return plans;
}

}  // namespace icsim::config
