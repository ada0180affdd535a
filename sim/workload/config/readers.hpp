// This header is internal: it may change in any release.
#pragma once

#include <optional>
#include <vector>

#include "icsim/workload/config/config.hpp"
#include "icsim/workload/model.hpp"

// These are the steps that turn a config into a Model, in the order in which they run.
namespace icsim::config {

/// A LayerPlan is what a config says of one layer, before the layer's sizes are read. `Layer` defines the
/// terms.
struct LayerPlan {
  enum class Mixer { none, full, sliding, chunked, linear };
  enum class Block { none, dense, experts };

  Mixer mixer = Mixer::full;
  Block block = Block::dense;
  /// An indexer of this layer, or else of an earlier one, selects what its attention sees.
  bool is_sparse = false;
  bool has_indexer = false;
  /// This many tokens are compressed into one entry of the cache. The value 0 means no compression.
  std::size_t compression = 0;
  /// Unless they are 0, these sizes replace the model's own.
  std::size_t heads = 0;
  std::size_t kv_heads = 0;
  std::size_t head_size = 0;
  std::size_t feed_forward = 0;
};

/// Refuses a config whose type or keys are known to stand for a layer that is not modelled.
void refuse_unmodelled(Config& config);

std::size_t count_layers(Config& config);
/// Gives the tokens that a sliding layer sees, or 0 if the config has no window or turns it off.
std::size_t sliding_window(Config& config);
/// Gives a plan for each layer. The model must already have its ordinary sizes and its count of experts.
std::vector<LayerPlan> plan_layers(Config& config, const Model& model);
/// Applies `block_configs` and `per_layer_config`, which give single layers their own sizes.
void apply_layer_overrides(Config& config, const Model& model, std::vector<LayerPlan>& plans);

/// Each of these gives a layer with only its mixer filled in.
Layer read_attention(Config& config, const Model& model, const LayerPlan& plan);
Layer read_linear_mixer(Config& config, const Model& model);

/// Works out how each part of the model is quantised. The model must already have its layers.
std::optional<Quantization> read_quantization(Config& config, const Model& model);

/// Notes what is approximated or assumed. A key that seems to describe a layer and was not read is noted in
/// a known family, and refused in any other.
void account_for_keys(Config& config, const Model& model);

inline double times(std::initializer_list<std::size_t> factors) {
  double result = 1;
  for (const std::size_t factor : factors) result *= static_cast<double>(factor);
  return result;
}

}  // namespace icsim::config
