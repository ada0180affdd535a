#include "icsim/workload/llm/pipeline_order.hpp"

#include <algorithm>

namespace icsim {

std::size_t passes_in_flight(const Parallel& parallel, std::size_t micro_batches, std::size_t stage) {
  const std::size_t later = parallel.pp - stage - 1;
  const std::size_t warm_up =
      parallel.virtual_stages > 1 ? 2 * later + (parallel.virtual_stages - 1) * parallel.pp : later;
  return std::min(warm_up + 1, micro_batches * parallel.virtual_stages);
}

std::vector<Pass> passes_of_stage(const Parallel& parallel, std::size_t micro_batches, std::size_t stage,
                                  bool trains) {
  const std::size_t count = micro_batches * parallel.virtual_stages;
  // Micro-batches go through the chunks in groups of pp.
  const auto pass = [&](std::size_t index, bool is_backward) {
    const std::size_t turn = index % parallel.chunks() / parallel.pp;
    return Pass{index / parallel.chunks() * parallel.pp + index % parallel.pp,
                (is_backward ? parallel.virtual_stages - 1 - turn : turn) * parallel.pp + stage, is_backward};
  };
  const std::size_t ahead = trains ? passes_in_flight(parallel, micro_batches, stage) : count;
  std::vector<Pass> passes;
  for (std::size_t index = 0; index < ahead; ++index) passes.push_back(pass(index, false));
  for (std::size_t index = 0; index < count && trains; ++index) {
    passes.push_back(pass(index, true));
    if (index + ahead < count) passes.push_back(pass(index + ahead, false));
  }
  return passes;
}

}  // namespace icsim
