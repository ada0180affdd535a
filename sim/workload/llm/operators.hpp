#pragma once

#include <memory>

#include "icsim/workload/llm/layer_operators.hpp"

namespace icsim {

/// What a step's operators ask of one GPU for one micro-batch, forwards.
class Operators {
 public:
  Operators(const Step& step, const Platform& platform);

  /// Layers that are alike and have the same routing share theirs.
  const LayerOperators& of_layer(std::size_t layer) const { return kinds_[kind_of_[layer]]; }
  /// Of a model given by its totals.
  Compute whole_layer(const Model::Totals& totals, std::size_t layer) const;
  Compute head() const;
  Compute loss() const;
  /// Of the hidden vectors.
  Bytes activations() const;
  /// Of one sequence's whole forward pass.
  double sequence_flops() const;

  // icsim itself reads `of_layer`. compat/ defines these for programs written against an earlier release.
  Compute elementwise(std::size_t layer) const;
  Compute projections() const;
  Compute attention(std::size_t layer) const;
  Compute scores() const;
  Compute output_projection() const;
  Compute feed_forward(std::size_t layer) const;
  const Compute& experts() const { return passes_.front().products; }
  const Collective& dispatch() const { return passes_.front().dispatch; }
  const Collective& combine() const { return passes_.front().combine; }

 private:
  Compute product(double weights, double traffic, double kernels, double tokens) const;
  double pairs(std::size_t layer) const;
  double flops_of_pair() const;
  void route(const Platform& platform);

  const Step& step_;
  const Model& model_;
  /// There is one for each routing, and an empty one for a model with no experts.
  std::vector<ExpertPass> passes_;
  std::vector<LayerOperators> kinds_;
  std::vector<std::size_t> kind_of_;
};

Compute output_head(const Step& step, double tokens);
/// So many times the work.
Compute times(Compute compute, double factor);
/// An all-to-all from the bytes that each rank sends to each, row by row.
Collective exchange_of(const std::vector<Bytes>& cells, std::size_t ranks);

}  // namespace icsim
