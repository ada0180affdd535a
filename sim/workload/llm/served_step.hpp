// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving_pool.hpp"
#include "icsim/workload/llm/step.hpp"

namespace icsim {

/// This describes what a serving instance's memory has to hold beside its weights.
struct ServedLoad {
  /// A rank takes at most this many tokens in a step.
  std::size_t most_tokens = 1;
  std::size_t longest_prompt = 0;
  std::size_t longest_sequence = 1;
  /// KV caches may take this share of the memory that is left.
  double kv_memory_share = 1;
};

/// Builds the model of one instance's steps that the serving engine runs. A step may mix decoding sequences
/// with chunks of prompts. A chunk's attention costs what the sequence up to its end costs, less what the
/// sequence before it does. Speculative decoding and prefix caching are not modelled. `step` gives the model,
/// its layout and the first instance's GPUs. The platform must outlive the result.
std::shared_ptr<const ServedModel> served_model(const Step& step, const Platform& platform,
                                                const ServedLoad& load);

}  // namespace icsim
