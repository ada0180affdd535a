#pragma once

#include <vector>

#include "icsim/workload/llm/parallel.hpp"

namespace icsim {

/// A micro-batch's way through one chunk of the model.
struct Pass {
  std::size_t micro_batch = 0;
  std::size_t chunk = 0;
  bool is_backward = false;
};

/// What a stage does, in order. Training follows Megatron's 1F1B, interleaved if there are virtual stages.
std::vector<Pass> passes_of_stage(const Parallel& parallel, std::size_t micro_batches, std::size_t stage,
                                  bool trains);
/// How many forward passes a training stage has made, at most, without their backward ones.
std::size_t passes_in_flight(const Parallel& parallel, std::size_t micro_batches, std::size_t stage);

}  // namespace icsim
