#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"
#include "icsim/workload/layer.hpp"

namespace icsim {

/// The shape of a decoder.
struct Model {
  /// Keys and values are kept as one short vector, which all heads share.
  struct Latent {
    /// 0 if queries are not compressed.
    std::size_t query_rank = 0;
    std::size_t kv_rank = 0;
    std::size_t rope_size = 0;
    std::size_t value_size = 0;
  };
  struct Experts {
    std::size_t count = 0;
    std::size_t per_token = 0;
    std::size_t width = 0;
    /// Of those that every token passes, together.
    std::size_t shared_width = 0;
    std::size_t dense_layers = 0;
    std::size_t every = 1;
    std::size_t groups = 1;
    std::size_t groups_per_token = 1;
    /// Unless this is 0, a token is projected down to this width for the routed experts, and up again.
    std::size_t input = 0;
  };
  struct Window {
    std::size_t size = 0;
    /// 0 if no layer sees the whole context.
    std::size_t full_every = 0;
    /// The context is cut into chunks of `size` tokens, and a query sees only its own.
    bool chunked = false;
  };
  /// In place of the shape, for a decode step.
  struct Totals {
    Bytes copied;
    Bytes copied_read;
    Bytes expert;
    /// Of a sequence with this context.
    std::size_t context = 1;
    Bytes kv;
    Bytes kv_read;
    double flops = 0;
  };
  /// Look-up tables, of which a token reads a few rows.
  struct Tables {
    Bytes size;
    std::size_t rows_per_token = 0;
    Bytes row;
  };

  std::string name;
  std::size_t layers = 0;
  std::size_t hidden = 0;
  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_size = 0;
  std::size_t feed_forward = 0;
  std::size_t vocabulary = 0;
  bool qk_norm = false;
  /// Three matrices in a feed-forward block, or else two.
  bool gated = true;
  bool tied_embeddings = false;
  std::optional<Latent> latent;
  Experts experts;
  Window window;
  std::optional<Totals> totals;
  Tables tables;
  /// A config may say how its checkpoint is quantised.
  std::optional<Quantization> quantization;
  /// Each is a sentence for the summary on what the shape leaves out or only approximates.
  std::vector<std::string> approximations;
  /// A head's value has this width, or that of its key if this is 0.
  std::size_t value_size = 0;
  /// A config gives every layer here, since its layers may differ in any way. The fields above then describe
  /// its ordinary attention and feed-forward block.
  std::vector<Layer> listed_layers;

  Layer layer(std::size_t index) const;
  /// A token has this width on its way to the routed experts.
  std::size_t expert_input() const { return experts.input > 0 ? experts.input : hidden; }
  /// Gives the weights of one routed expert.
  double expert_weights() const;
  /// Gives the weights of the shared experts of a layer, with the projections to and from `expert_input()`.
  double shared_weights() const;
  bool has_experts(std::size_t layer) const {
    if (!listed_layers.empty()) return listed_layers.at(layer).has_experts;
    return experts.count > 0 && layer >= experts.dense_layers && (layer + 1) % experts.every == 0;
  }
  bool has_window(std::size_t layer) const {
    if (!listed_layers.empty()) return listed_layers.at(layer).window > 0;
    return window.size > 0 && (window.full_every == 0 || (layer + 1) % window.full_every != 0);
  }
  /// Into how many parts the KV cache and its projections can be cut.
  std::size_t kv_parts() const { return latent || totals ? 1 : kv_heads; }
  double query_width() const;
  double value_width() const;

  /// Weights of one layer. The first are cut by heads, and the second as the KV cache is.
  double query_and_output_weights() const;
  double key_and_value_weights() const;
  double output_weights() const;
  double block_weights(std::size_t width) const;
  double feed_forward_weights() const { return block_weights(feed_forward); }
  double router_weights() const;
  /// Of the embedding, and again of the output head.
  double vocabulary_weights() const;
  /// Of the whole model.
  double norm_weights() const;
  /// With so many of each layer's experts; 0 for a model given by its totals.
  double parameters(std::size_t experts_counted) const;
  /// Cache elements of one token in one layer.
  double kv_elements() const;
};

/// Also reads a Hugging Face config.json.
Model read_model(const Node& map);
Model read_hugging_face_config(const Node& config);

}  // namespace icsim
