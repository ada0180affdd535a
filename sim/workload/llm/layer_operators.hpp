// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/expert_pass.hpp"

namespace icsim {

/// What one layer's operators ask of one GPU, forwards.
struct LayerOperators {
  Layer layer;
  /// These are norms, residuals, activation functions and the like.
  Compute elementwise;
  Compute projections;
  Compute mixing;
  /// Only unfused attention keeps its scores in memory.
  Compute scores;
  Compute output_projection;
  /// In a layer with experts, this is the router and the shared experts.
  Compute feed_forward;
  ExpertPass experts;
};

// Two-batch overlap writes each layer twice, for half of the tokens each. In inference a half is a batch of
// its own, which reads all the weights again: its operators are worked out for the `computed_share` of the
// tokens. In training the halves stand for whole micro-batches that run side by side, so each is the
// `repeated_share` of a whole operator.
inline double computed_share(const Step& step) { return step.has_halves() && !step.trains() ? 0.5 : 1; }
inline double repeated_share(const Step& step) { return step.has_halves() && step.trains() ? 0.5 : 1; }

/// These give one GPU's part of what a mixer does for one sequence.
Flops mixing_flops(const Step& step, const Layer& layer, const Layer::Mixing& one);
double mixing_bytes(const Step& step, const Layer& layer, const Layer::Mixing& one);
/// A fused kernel ends with its longest tile of queries, while the other multiprocessors leave this much
/// unused.
Flops idle_flops(const Layer& layer, const Layer::Mixing& one, std::size_t queries,
                 std::size_t multiprocessors);

/// Leaves `experts` empty, since those depend on the routing.
LayerOperators layer_operators(const Step& step, const Layer& layer, std::size_t multiprocessors);
/// `traffic` is the elements of a token that the product reads and writes.
Compute matrix_product(const Step& step, NumberFormat format, double weights, double traffic, double tokens,
                       double kernels = 1);

}  // namespace icsim
