// This file reads the sizes that a config's layers share, and puts the layers together.
#include <algorithm>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/config/readers.hpp"

namespace icsim {
namespace config {
namespace {

std::string model_name(const Config& config) {
  const Node* given = value_at(config.whole(), "name");
  if (given == nullptr || given->text == "config") return config.type().text;
  std::string name = read_name(*given);
  if (name.ends_with(".config") || name.ends_with("_config")) name.resize(name.rfind("config") - 1);
  return name.empty() ? config.type().text : name;
}

/// An unknown family is judged by its activation: SiLU and the GLUs come with a gate.
bool is_gated(Config& config) {
  const Node* activation = config.find("hidden_act");
  if (config.has_known_family() || activation == nullptr) return config.flag("gated", true);
  const std::string name = lower_case(activation->text);
  return config.flag("gated", name == "silu" || name == "swish" || name.find("glu") != std::string::npos);
}

/// A multimodal config may say this outside its language model.
bool ties_embeddings(Config& config) {
  const Node* outer = value_at(config.whole(), "tie_word_embeddings");
  const bool inner = config.flag("tie_word_embeddings");
  return outer != nullptr && value_at(config.text(), "tie_word_embeddings") == nullptr ? read_flag(*outer)
                                                                                       : inner;
}

std::size_t kv_heads_in(Config& config, std::size_t heads) {
  const std::size_t given = config.number("num_key_value_heads", heads, most_count);
  // Falcon uses its count of KV heads only in its newer decoder, and ChatGLM only if a flag is set.
  const bool is_newer = config.flag("new_decoder_architecture") || config.text().find("n_head_kv") != nullptr;
  const Node* kind = config.find("attn_config.attn_type");
  if ((config.flag("multi_query") && !is_newer) || (kind != nullptr && kind->text == "multiquery_attention"))
    return 1;
  return config.flag("multi_query_attention", true) ? given : heads;
}

void read_heads(Config& config, Model& model) {
  model.heads = config.required("num_attention_heads", most_count);
  model.kv_heads = kv_heads_in(config, model.heads);
  model.qk_norm = config.flag("use_qk_norm");
  model.head_size = config.number("head_dim", std::max<std::size_t>(1, model.hidden / model.heads));
  if (config.find("kv_lora_rank") == nullptr) {
    model.value_size = config.number("v_head_dim");
    return;
  }
  model.head_size = config.number("qk_nope_head_dim", model.head_size);
  model.latent = {config.number("q_lora_rank"), config.required("kv_lora_rank"),
                  config.required("qk_rope_head_dim"), config.required("v_head_dim")};
}

/// Gives 0 if the config has no width for a dense block, which only a layer with such a block needs.
std::size_t dense_width(Config& config, const Model& model) {
  const std::size_t otherwise = model.gated ? 0 : config.number("expansion_ratio", 4, 64) * model.hidden;
  const std::size_t width =
      config.number("dense_intermediate_size", config.number("intermediate_size", otherwise));
  return config.flag("fused_gate") ? width / 2 : width;
}

Model::Experts experts_in(Config& config, const Model& model) {
  Model::Experts experts{.count = config.number("n_routed_experts", 0, most_count),
                         .per_token = config.number("num_experts_per_tok", 0, most_count),
                         .width = config.number("moe_intermediate_size", config.number("intermediate_size"))};
  const bool is_enabled = config.flag("enable_moe_block", true) && config.flag("use_moe", true);
  if (!is_enabled || experts.count == 0) {
    if (is_enabled && experts.per_token > 0 && config.find("n_routed_experts") == nullptr)
      reject(config.text().at, "this config routes tokens to experts and has no 'n_routed_experts'; add it");
    return {};
  }
  experts.per_token = config.required("num_experts_per_tok", most_count);
  if (experts.width == 0) experts.width = config.required("moe_intermediate_size");
  const std::size_t shared = config.number("n_shared_experts", 0, 64);
  experts.shared_width = config.flag("dense_beside_experts")
                             ? model.feed_forward
                             : config.number("shared_expert_intermediate_size", shared * experts.width);
  // A single expert is a dense block.
  if (experts.count == 1 && experts.shared_width == 0 && experts.width == model.feed_forward) return {};
  experts.groups = config.number("n_group", 1, most_count);
  experts.groups_per_token = config.number("topk_group", experts.groups, most_count);
  experts.input = config.number("moe_latent_size");
  return experts;
}

Layer layer_of(Config& config, const Model& model, const LayerPlan& plan) {
  Layer layer = plan.mixer == LayerPlan::Mixer::none
                    ? Layer{.mixer = Layer::Mixer::none, .norm_weights = times({model.hidden})}
                : plan.mixer == LayerPlan::Mixer::linear ? read_linear_mixer(config, model)
                                                         : read_attention(config, model, plan);
  if (plan.block == LayerPlan::Block::none) {
    layer.norm_weights -= times({model.hidden});
  } else if (plan.block == LayerPlan::Block::experts) {
    layer.has_experts = true;
    layer.feed_forward = model.experts.shared_width;
    layer.feed_forward_weights = model.shared_weights();
  } else {
    layer.feed_forward = plan.feed_forward > 0 ? plan.feed_forward : model.feed_forward;
    if (layer.feed_forward == 0) layer.feed_forward = config.required("intermediate_size");
    layer.feed_forward_weights = model.block_weights(layer.feed_forward);
  }
  return layer;
}

/// Fills in the fields that describe a regular model, as far as the layers are regular.
void summarise_layers(Model& model) {
  const std::vector<Layer>& layers = model.listed_layers;
  const auto index_of = [&](auto found) { return static_cast<std::size_t>(found - layers.begin()); };
  const auto routed = std::ranges::find_if(layers, &Layer::has_experts);
  if (routed == layers.end()) {
    model.experts = {};
  } else {
    model.experts.dense_layers = index_of(routed);
    const auto next = std::ranges::find_if(routed + 1, layers.end(), &Layer::has_experts);
    if (next != layers.end()) model.experts.every = index_of(next) - index_of(routed);
  }
  const Layer& widest = *std::ranges::max_element(layers, {}, &Layer::window);
  const auto full = std::ranges::find(layers, 0U, &Layer::window);
  if (widest.window > 0)
    model.window = {widest.window, full != layers.end() ? index_of(full) + 1 : 0, widest.is_chunked};
  if (model.feed_forward == 0)
    model.feed_forward = std::ranges::max(layers, {}, &Layer::feed_forward).feed_forward;
  // A config that gives KV heads only layer by layer has no count of its own.
  std::size_t kv_heads = 0;
  for (const Layer& layer : layers) {
    if (layer.mixer == Layer::Mixer::attention) kv_heads = std::max(kv_heads, layer.kv_parts);
  }
  if (kv_heads > 0 && kv_heads < model.kv_heads) model.kv_heads = kv_heads;
}

}  // namespace
}  // namespace config

Model read_hugging_face_config(const Node& config) {
  config::Config keys(config);
  config::refuse_unmodelled(keys);
  Model model{.name = config::model_name(keys),
              .layers = config::count_layers(keys),
              .hidden = keys.required("hidden_size"),
              .vocabulary = keys.required("vocab_size"),
              .gated = config::is_gated(keys),
              .tied_embeddings = config::ties_embeddings(keys)};
  config::read_heads(keys, model);
  model.feed_forward = config::dense_width(keys, model);
  model.experts = config::experts_in(keys, model);
  // Granite's dense hybrids keep only the shared block of its mixtures of experts.
  if (model.experts.count == 0)
    model.feed_forward = keys.number("shared_expert_intermediate_size", model.feed_forward);
  for (const config::LayerPlan& plan : config::plan_layers(keys, model))
    model.listed_layers.push_back(config::layer_of(keys, model, plan));
  config::summarise_layers(model);
  model.quantization = config::read_quantization(keys, model);
  config::account_for_keys(keys, model);
  model.approximations = keys.notes();
  return model;
}

}  // namespace icsim
