// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include "icsim/workload/llm/layer_pass.hpp"

namespace icsim {

/// A PassWriter writes a stage's passes through its layers as tasks.
///
/// It models two-batch overlap, in which the two halves of a micro-batch take turns on the GPU. Each computes
/// up to its next dispatch or combine, which then travels while the other half has the GPU:
///
///   GPU       attention A   attention B   experts A    experts B   next attention A
///   network                 dispatch A    dispatch B   combine A   combine B
///
/// No communication is assumed to be hidden: the exchanges are collectives like any other, and a half waits
/// for its own. DualPipe's smaller pipeline bubble and its second copy of the weights are not modelled.
class PassWriter {
 public:
  PassWriter(const Step& step, const Operators& operators, TaskWriter& writer)
      : step_(step), operators_(operators), writer_(writer) {}

  /// Writes a pass through some layers. Without two-batch overlap, like layers are taken together, so that
  /// each task does its part of all of them. With it, the last layer's end is left for the next call, or for
  /// `end_layers`.
  void write(LayerRange layers, bool is_backward);
  /// Writes all that the layers' output needs, and gives the exchanges that still carry it.
  TaskIds end_layers();
  /// Writes the gradients of the experts' weights that were put off, so that they run while tokens travel.
  void write_deferred();

 private:
  struct Half {
    std::deque<const LayerOperation*> left;
    TaskIds travelling;
  };

  const std::vector<LayerOperation>& pass_of(std::size_t layer, std::size_t count, bool is_backward);
  void write(const LayerOperation& operation);
  /// Lets each half in turn compute up to its next exchange, for as long as one lies ahead.
  void take_turns();
  void take_turn(Half& half);

  const Step& step_;
  const Operators& operators_;
  TaskWriter& writer_;
  std::map<std::tuple<const LayerOperators*, std::size_t, bool>, std::vector<LayerOperation>> passes_;
  TaskIds beside_;
  std::array<Half, 2> halves_;
  TaskIds last_exchange_;
  std::vector<const LayerOperation*> deferred_;
};

}  // namespace icsim
