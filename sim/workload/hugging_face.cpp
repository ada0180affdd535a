#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/model.hpp"

namespace icsim {
namespace {

struct Architecture {
  std::string_view type;
  bool qk_norm = false;
  bool gated = true;
  /// Where its config does not say.
  bool ties_embeddings = false;
  std::size_t full_attention_every = 0;
};

constexpr std::array<Architecture, 22> architectures{{{"llama"},
                                                      {"mistral"},
                                                      {"mixtral"},
                                                      {"phi3"},
                                                      {"granite"},
                                                      {"olmo2"},
                                                      {"qwen2"},
                                                      {"qwen2_moe"},
                                                      {"qwen3", true},
                                                      {"qwen3_moe", true},
                                                      {"qwen3_vl_text", true},
                                                      {"qwen3_vl_moe_text", true},
                                                      {"deepseek_v2"},
                                                      {"deepseek_v3"},
                                                      {"kimi_k2"},
                                                      {"gpt_oss", false, true, false, 2},
                                                      {"gemma", false, true, true},
                                                      {"gemma2", false, true, true, 2},
                                                      {"gemma3_text", true, true, true, 6},
                                                      {"gpt2", false, false, true},
                                                      {"gpt_neox", false, false},
                                                      {"nemotron", false, false}}};

class Config {
 public:
  explicit Config(const Node& map) : map_(map) {}

  /// Of the first of some names for one thing; null stands for none.
  const Node* find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const Node* value = map_.find(name); value != nullptr && value->kind != Node::Kind::empty)
        return value;
    }
    return nullptr;
  }
  std::size_t number(std::initializer_list<std::string_view> names, std::size_t otherwise,
                     std::size_t most = 1 << 22) const {
    const Node* value = find(names);
    const std::size_t given = value != nullptr ? read_whole_number(*value, 0, most) : 0;
    return given > 0 ? given : otherwise;
  }
  std::size_t required(std::initializer_list<std::string_view> names, std::size_t most = 1 << 22) const {
    const Node* value = find(names);
    if (value == nullptr) reject(map_.at, fmt::format("this config has no '{}'; add it", *names.begin()));
    return read_whole_number(*value, 1, most);
  }
  bool flag(std::string_view name, bool otherwise) const {
    return find({name}) != nullptr ? read_flag(*find({name})) : otherwise;
  }

 private:
  const Node& map_;
};

const Architecture& architecture_of(const Node& map) {
  const Node* type = map.find("model_type");
  if (type == nullptr) reject(map.at, "this config has no 'model_type'; add it");
  const auto* const known = std::ranges::find(architectures, type->scalar(), &Architecture::type);
  if (known != architectures.end()) return *known;
  std::vector<std::string> names;
  names.reserve(architectures.size());
  for (const Architecture& each : architectures) names.emplace_back(each.type);
  reject(type->at,
         fmt::format(
             "the architecture '{}' is not understood; write its shape as a model file, or use one of {}",
             printable(type->text), join_some(names, names.size())));
}

Model::Experts experts_in(const Config& config) {
  const std::size_t count = config.number({"n_routed_experts", "num_local_experts", "num_experts"}, 0, 4096);
  if (count == 0) return {};
  if (const Node* dense = config.find({"mlp_only_layers"}); dense != nullptr && !dense->children.empty())
    reject(dense->at,
           "mlp_only_layers is not understood; write the shape as a model file, with 'dense_layers'");
  const std::size_t width = config.required({"moe_intermediate_size", "intermediate_size"});
  return {
      count,
      config.required({"num_experts_per_tok", "experts_per_token"}, 4096),
      width,
      config.number({"shared_expert_intermediate_size"}, width * config.number({"n_shared_experts"}, 0, 64)),
      config.number({"first_k_dense_replace"}, 0),
      config.number({"decoder_sparse_step", "moe_layer_freq"}, 1),
      config.number({"n_group"}, 1),
      config.number({"topk_group"}, 1)};
}

Model::Window window_in(const Config& config, const Architecture& architecture) {
  if (!config.flag("use_sliding_window", true)) return {};
  Model::Window window{config.number({"sliding_window"}, 0, 1 << 30),
                       config.number({"sliding_window_pattern"}, architecture.full_attention_every)};
  const Node* types = config.find({"layer_types"});
  if (const Node* full = config.find({"max_window_layers"});
      types == nullptr && full != nullptr && window.size > 0) {
    const std::size_t first_windowed = read_whole_number(*full, 0, 1 << 22);
    if (first_windowed >= config.required({"num_hidden_layers"})) return {};
    if (first_windowed > 0)
      reject(full->at,
             "a window on only the later layers is not understood; set use_sliding_window to false");
  }
  if (types == nullptr) return window;
  const std::vector<Node>& layers = types->items();
  const auto full = std::ranges::find(layers, "full_attention", &Node::text);
  window.full_every = full != layers.end() ? full - layers.begin() + 1 : 0;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const bool is_full = window.full_every > 0 && (i + 1) % window.full_every == 0;
    if (layers[i].text != (is_full ? "full_attention" : "sliding_attention"))
      reject(
          layers[i].at,
          fmt::format(
              "'{}' here is not understood: layers must have full or sliding attention, in a regular pattern",
              printable(layers[i].text)));
  }
  return window;
}

}  // namespace

Model read_hugging_face_config(const Node& config) {
  // A vision tower is left out.
  const Node* text_part = config.find("text_config");
  const Node& map = text_part != nullptr ? *text_part : config;
  const Architecture& architecture = architecture_of(map);
  const Config keys(map);
  Model model{
      .name = std::string(architecture.type),
      .layers = keys.required({"num_hidden_layers", "n_layer"}, 4096),
      .hidden = keys.required({"hidden_size", "n_embd"}),
      .heads = keys.required({"num_attention_heads", "n_head"}, 4096),
      .vocabulary = keys.required({"vocab_size"}),
      .qk_norm = architecture.qk_norm,
      .gated = architecture.gated,
      .tied_embeddings = keys.flag("tie_word_embeddings",
                                   Config(config).flag("tie_word_embeddings", architecture.ties_embeddings)),
      .experts = experts_in(keys),
      .window = window_in(keys, architecture)};
  if (const Node* name = config.find("name"); name != nullptr && name->text != "config")
    model.name = read_name(*name);
  if (model.name.ends_with(".config")) model.name.resize(model.name.rfind('.'));
  model.kv_heads = keys.number({"num_key_value_heads"}, model.heads, 4096);
  model.head_size =
      keys.number({"qk_nope_head_dim", "head_dim"}, std::max<std::size_t>(1, model.hidden / model.heads));
  model.feed_forward = model.gated ? keys.required({"intermediate_size"})
                                   : keys.number({"intermediate_size", "n_inner"}, 4 * model.hidden);
  if (keys.find({"kv_lora_rank"}) != nullptr)
    model.latent = {keys.number({"q_lora_rank"}, 0), keys.required({"kv_lora_rank"}),
                    keys.required({"qk_rope_head_dim"}), keys.required({"v_head_dim"})};
  return model;
}

}  // namespace icsim
