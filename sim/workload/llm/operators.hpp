#pragma once

#include <memory>

#include "icsim/workload/llm/step.hpp"

namespace icsim {

/// What a model's operators ask of one GPU, for one layer and one micro-batch, forwards.
class Operators {
 public:
  Operators(const Step& step, const Platform& platform);

  /// Norms, residuals, activations and the like.
  Compute elementwise(std::size_t layer) const;
  Compute projections() const;
  Compute attention(std::size_t layer) const;
  /// Of unfused attention.
  Compute scores() const;
  Compute output_projection() const;
  /// For a layer with experts: its router and its shared experts.
  Compute feed_forward(std::size_t layer) const;
  const Compute& experts() const { return experts_; }
  /// Of a model given by its totals.
  Compute whole_layer(const Model::Totals& totals, std::size_t layer) const;
  Compute head() const;
  Compute loss() const;

  /// Of the hidden vectors.
  Bytes activations() const;
  /// To the experts and back.
  const Collective& dispatch() const { return dispatch_; }
  const Collective& combine() const { return combine_; }
  /// Of one sequence's whole forward pass.
  double sequence_flops() const;

 private:
  /// `traffic` is the elements of a token that it reads and writes.
  Compute product(double weights, double traffic, double kernels, double tokens) const;
  /// Pairs of a query and a key, of one sequence.
  double pairs(std::size_t layer) const;
  double flops_of_pair() const;
  void route(const Platform& platform);

  const Step& step_;
  const Model& model_;
  std::size_t multiprocessors_;
  Compute experts_;
  Collective dispatch_;
  Collective combine_;
};

/// So many times the work.
Compute times(Compute compute, double factor);
/// An all-to-all from the bytes that each rank sends to each, row by row.
Collective exchange_of(const std::vector<Bytes>& cells, std::size_t ranks);

}  // namespace icsim
