#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"
#include "icsim/workload/layer.hpp"

namespace icsim {

/// A Model describes the shape of a decoder-only language model: its layers, widths, experts and caches. It
/// holds sizes only, and no values of weights. With the hidden size h, a layer of plain attention has
///
///   attention weights      2 h x head_size x (heads + kv_heads)
///   feed-forward weights   3 h x feed_forward, or 2 h x feed_forward if it is not gated
///   KV cache               2 x kv_heads x head_size elements for each token
///
/// For example, Llama-3.1-70B has h = 8,192, 64 heads and 8 KV heads of 128, and a feed-forward width of
/// 28,672. That gives 151 M + 705 M = 856 M weights a layer. `approximations` lists what a config has that
/// the shape omits.
struct Model {
  /// In latent attention, keys and values are kept as one short vector, which all heads share.
  struct Latent {
    /// This is 0 if queries are not compressed.
    std::size_t query_rank = 0;
    std::size_t kv_rank = 0;
    std::size_t rope_size = 0;
    std::size_t value_size = 0;
  };
  struct Experts {
    std::size_t count = 0;
    std::size_t per_token = 0;
    std::size_t width = 0;
    /// This is the total width of the shared experts, which every token passes.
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
    /// One layer in this many sees the whole context. The value 0 means that none does.
    std::size_t full_every = 0;
    /// The context is cut into chunks of `size` tokens, and a query sees only its own.
    bool chunked = false;
  };
  /// Totals describe a model by the bytes and FLOPs of a decode step, in place of its shape.
  struct Totals {
    Bytes copied;
    Bytes copied_read;
    Bytes expert;
    /// The totals are those of one sequence with this context.
    std::size_t context = 1;
    Bytes kv;
    Bytes kv_read;
    double flops = 0;
  };
  /// These are look-up tables, of which a token reads a few rows.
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
  /// A gated feed-forward block has three matrices, and any other has two.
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
  /// Gives the width of a token on its way to the routed experts.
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
  /// Gives the number of parts into which the KV cache and its projections can be cut.
  std::size_t kv_parts() const { return latent || totals ? 1 : kv_heads; }
  double query_width() const;
  double value_width() const;

  /// These give the weights of one layer. TP cuts those of the query and the output by heads, and those of
  /// keys and values as it does the KV cache.
  double query_and_output_weights() const;
  double key_and_value_weights() const;
  double output_weights() const;
  double block_weights(std::size_t width) const;
  double feed_forward_weights() const { return block_weights(feed_forward); }
  double router_weights() const;
  /// Gives the weights of the embedding. The output head has as many again.
  double vocabulary_weights() const;
  /// Gives the weights of all the model's norms.
  double norm_weights() const;
  /// Counts the model's parameters with `experts_counted` of each layer's experts. It gives 0 for a model
  /// that is described by its totals.
  double parameters(std::size_t experts_counted) const;
  /// Gives the elements that one token adds to the cache of one layer.
  double kv_elements() const;
};

/// Reads a model in icsim's own format, or a Hugging Face config.json.
Model read_model(const Node& map);
Model read_hugging_face_config(const Node& config);

}  // namespace icsim
