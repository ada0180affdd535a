#pragma once

#include <string>

#include "icsim/core/node.hpp"

namespace icsim {

/// The shape of a dense decoder with gated feed-forward blocks and separate embedding and output matrices.
struct Model {
  std::string name;
  std::size_t layers = 0;
  std::size_t hidden = 0;
  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_size = 0;
  std::size_t feed_forward = 0;
  std::size_t vocabulary = 0;
  bool qk_norm = false;

  /// Weights of one layer.
  double query_and_output_weights() const;
  double key_and_value_weights() const;
  double feed_forward_weights() const;
  /// Of the embedding, and again of the output head.
  double vocabulary_weights() const;
  /// Of the whole model.
  double norm_weights() const;
  /// Cache elements of one token in one layer.
  double kv_elements() const;
};

Model read_model(const Node& map);

}  // namespace icsim
