// This file reads the sizes of every mixer that has a KV cache. docs/models.md gives the equations.
#include <fmt/core.h>

#include "icsim/workload/config/readers.hpp"

namespace icsim::config {
namespace {

/// Gives the model's attention as one kind of layer has it, in a model of one layer.
Model shape_of(Config& config, const Model& model, const LayerPlan& plan) {
  Model shape{.layers = 1,
              .hidden = model.hidden,
              .heads = model.heads,
              .kv_heads = model.kv_heads,
              .head_size = model.head_size,
              .qk_norm = model.qk_norm,
              .latent = model.latent,
              .value_size = model.value_size};
  const auto replace = [&](std::size_t& size, std::string_view key) {
    size = config.number(key, size, most_count);
  };
  if (plan.mixer == LayerPlan::Mixer::sliding) {
    for (const std::string prefix : {"swa_", "attention_other_setting."}) {
      replace(shape.heads, prefix + "num_attention_heads");
      replace(shape.kv_heads, prefix + "num_key_value_heads");
      replace(shape.kv_heads, prefix + "num_attention_groups");
      replace(shape.head_size, prefix + "head_dim");
      replace(shape.value_size, prefix + "v_head_dim");
    }
    const Node* other = config.find("attention_other_setting.attention_type");
    if (other != nullptr && other->text != "sliding_attention") refuse(*other, "a second kind of attention");
  } else {
    if (config.find("per_layer_config") == nullptr) replace(shape.head_size, "global_head_dim");
    const std::size_t kv_heads = config.number("num_global_key_value_heads", shape.kv_heads, most_count);
    if (config.flag("attention_k_eq_v")) shape.kv_heads = kv_heads;
  }
  if (plan.heads > 0) shape.heads = plan.heads;
  if (plan.kv_heads > 0) shape.kv_heads = plan.kv_heads;
  if (plan.head_size > 0) shape.head_size = plan.head_size;
  if (shape.heads % shape.kv_heads != 0)
    reject(config.text().at, fmt::format("{} query heads cannot share {} KV heads evenly; check both",
                                         shape.heads, shape.kv_heads));
  return shape;
}

Layer ordinary_attention(Config& config, const Model& model, const LayerPlan& plan) {
  const Model shape = shape_of(config, model, plan);
  Layer layer = shape.layer(0);
  if (config.flag("attn_output_gate")) layer.query_weights += layer.output_weights;
  if (config.flag("use_head_wise_attn_gate")) layer.query_weights += times({shape.hidden, shape.heads});
  // Gemma 4 makes keys and values with one matrix. They differ after their norms, so both are cached.
  if (plan.mixer == LayerPlan::Mixer::full && config.flag("attention_k_eq_v")) layer.kv_weights /= 2;
  return layer;
}

/// A compressor has a matrix for values and one for their weights. Both are twice as wide in a sparse layer,
/// whose entries overlap.
double compressor_weights(const Model& model, const LayerPlan& plan, std::size_t entry) {
  return plan.compression > 0 ? times({plan.is_sparse ? 4U : 2U, model.hidden, entry}) : 0;
}

/// In DeepSeek-V4 all heads share one vector as key and value, and groups of heads share an output matrix.
Layer shared_vector_attention(Config& config, const Model& model, const LayerPlan& plan) {
  const std::size_t query_rank = config.required("q_lora_rank");
  const std::size_t output_rank = config.required("o_lora_rank");
  const double width = times({model.heads, model.head_size});
  return {.mixer = Layer::Mixer::latent,
          .heads = model.heads,
          .query_weights = width * times({query_rank}),
          .output_weights =
              (width + times({config.required("o_groups", most_count), model.hidden})) * times({output_rank}),
          .kv_weights = times({model.hidden, query_rank + model.head_size}) +
                        compressor_weights(model, plan, model.head_size),
          .query_width = width,
          .kv_elements = times({model.head_size}),
          .value_width = width,
          .decode_pair = Flops(4 * width),
          .prefill_pair = Flops(4 * width),
          .has_qk_norm = true,
          .norm_weights = times({2, model.hidden}),
          .compression = plan.compression};
}

/// MiniMax-M3 selects whole blocks of tokens, and DeepSeek and GLM select single entries.
void make_sparse(Config& config, const Model& model, const LayerPlan& plan, Layer& layer) {
  const bool by_blocks = is_set(config.find("sparse_attention_config"));
  const auto size = [&](const std::string& of_blocks, std::string_view of_entries) {
    return by_blocks ? config.required("sparse_attention_config." + of_blocks) : config.required(of_entries);
  };
  layer.sparse.selected = size("sparse_topk_blocks", "index_topk");
  if (by_blocks) {
    layer.sparse.selected *= config.required("sparse_attention_config.sparse_block_size");
    // The nearest blocks are always selected, but they take places among the best.
    config.find("sparse_attention_config.sparse_local_block");
  }
  config.note(
      "Sparse attention counts the indexer's scores and the entries selected, but not the search for the "
      "best or the cost of scattered reads. The indexer's keys have the precision of the KV cache.");
  if (!plan.has_indexer) return;
  const std::size_t heads = size("sparse_num_index_heads", "index_n_heads");
  const std::size_t key = size("sparse_index_dim", "index_head_dim");
  layer.sparse.key_elements = times({key});
  layer.sparse.pair = Flops(times({2, heads, key}));
  layer.kv_weights +=
      times({config.number("q_lora_rank", model.hidden), heads, key}) +
      (plan.compression > 0 ? compressor_weights(model, plan, key) : times({model.hidden, key})) +
      (by_blocks ? 0 : times({model.hidden, heads}));
}

void limit_reach(Config& config, const LayerPlan& plan, Layer& layer) {
  if (plan.mixer == LayerPlan::Mixer::sliding) {
    layer.window =
        plan.compression > 0 ? config.required("sliding_window", most_tokens) : sliding_window(config);
    if (layer.window == 0)
      config.note("The config gives no sliding window, so its sliding layers see all tokens.");
  }
  if (plan.mixer == LayerPlan::Mixer::chunked) {
    layer.window = config.required("attention_chunk_size", most_tokens);
    layer.is_chunked = true;
    config.note(
        fmt::format("Beyond {} tokens, chunked attention decodes as at the end of a chunk, where it reads "
                    "the most.",
                    layer.window));
  }
  if (plan.compression > 0)
    config.note("Compressed attention leaves out the buffers of tokens that await compression.");
}

}  // namespace

Layer read_attention(Config& config, const Model& model, const LayerPlan& plan) {
  const bool shares_vector = plan.compression > 0 || config.find("o_lora_rank") != nullptr;
  if (shares_vector && plan.mixer != LayerPlan::Mixer::sliding)
    reject(config.text().at,
           "this config does not say how its layers compress the cache; add 'compress_ratios'");
  Layer layer =
      shares_vector ? shared_vector_attention(config, model, plan) : ordinary_attention(config, model, plan);
  limit_reach(config, plan, layer);
  if (plan.is_sparse) make_sparse(config, model, plan, layer);
  return layer;
}

}  // namespace icsim::config
