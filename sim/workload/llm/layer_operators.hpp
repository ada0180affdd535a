// This header is internal: it may change in any release.
#pragma once

#include "icsim/workload/llm/expert_pass.hpp"

namespace icsim {

/// LayerOperators models the work of one layer's forward pass on one GPU, as the FLOPs, bytes and kernels of
/// each operator. A matrix product with w weights on the GPU does 2 w FLOPs for each token, and reads its
/// weights once. For example, 8 tokens through 100 M weights of 16 bits cost 1.6 GFLOP and read 200 MB. The
/// times are not set here: the engine derives them from the GPU's figures (docs/llm.md, "Compute").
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

/// These give one GPU's part of the arithmetic and of the bytes of a mixer's work for one sequence.
Flops mixing_flops(const Step& step, const Layer& layer, const Layer::Mixing& one);
double mixing_bytes(const Step& step, const Layer& layer, const Layer::Mixing& one);
/// Gives the arithmetic that goes unused at the end of a fused attention kernel, while its longest tile of
/// queries still runs and the other multiprocessors are idle.
Flops idle_flops(const Layer& layer, const Layer::Mixing& one, std::size_t queries,
                 std::size_t multiprocessors);

/// Works out a layer's operators. It leaves `experts` empty, since those depend on the routing.
LayerOperators layer_operators(const Step& step, const Layer& layer, std::size_t multiprocessors);
/// Gives the work of multiplying `tokens` by a matrix. `traffic` is the number of elements that the product
/// reads and writes for each token.
Compute matrix_product(const Step& step, NumberFormat format, double weights, double traffic, double tokens,
                       double kernels = 1);

}  // namespace icsim
