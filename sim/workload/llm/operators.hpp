#pragma once

#include <memory>

#include "icsim/workload/llm/layer_operators.hpp"

namespace icsim {

/// Operators models what the operators of a step ask of one GPU in the forward pass of one micro-batch. It
/// holds the `LayerOperators` of every layer, and adds the output head and the loss. It counts FLOPs, bytes
/// and kernels, which the engine turns into times (docs/llm.md, "Compute"). The embedding look-up is not
/// among them.
class Operators {
 public:
  Operators(const Step& step, const Platform& platform);

  /// Gives a layer's operators. Layers that are alike and have the same routing share one object.
  const LayerOperators& of_layer(std::size_t layer) const { return kinds_[kind_of_[layer]]; }
  /// Gives a whole layer as one operator, for a model that is described by its totals and has no shape.
  Compute whole_layer(const Model::Totals& totals, std::size_t layer) const;
  Compute head() const;
  Compute loss() const;
  /// Gives the size of a micro-batch's hidden vectors.
  Bytes activations() const;
  /// Gives the FLOPs of one sequence's whole forward pass.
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
  /// There is one pass for each routing. A model with no experts has one empty pass.
  std::vector<ExpertPass> passes_;
  std::vector<LayerOperators> kinds_;
  std::vector<std::size_t> kind_of_;
};

Compute output_head(const Step& step, double tokens);
/// Gives an operator with `factor` times the work.
Compute times(Compute compute, double factor);
/// Builds an all-to-all from the bytes that each rank sends to each other. `cells` has one row for each
/// sender.
Collective exchange_of(const std::vector<Bytes>& cells, std::size_t ranks);

}  // namespace icsim
