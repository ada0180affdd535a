#pragma once

#include <vector>

#include "icsim/workload/llm/parallel.hpp"

namespace icsim {

/// A Pass is one micro-batch's way through one chunk of the model, forwards or backwards.
struct Pass {
  std::size_t micro_batch = 0;
  std::size_t chunk = 0;
  bool is_backward = false;
};

/// Lists the passes that a stage makes, in order. Training follows Megatron's 1F1B schedule: after a warm-up
/// of forward passes, a stage alternates one backward and one forward pass. Virtual stages interleave the
/// schedule. DualPipe's order is not modelled.
std::vector<Pass> passes_of_stage(const Parallel& parallel, std::size_t micro_batches, std::size_t stage,
                                  bool trains);
/// Gives the most forward passes that a training stage has made whose backward passes are still to come.
std::size_t passes_in_flight(const Parallel& parallel, std::size_t micro_batches, std::size_t stage);

}  // namespace icsim
