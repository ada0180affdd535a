// This header is internal: it may change in any release.
#pragma once

#include <functional>

#include "icsim/program/serving_pool.hpp"

namespace icsim::serving {

/// This is what a scheduler has put into one step of an instance.
struct StepWork {
  struct Rank {
    double tokens = 0;
    std::size_t sequences = 0;
    AttentionWork attention;
  };

  std::vector<Rank> ranks;
  /// `decoding` sequences decode in the step, and have `context` tokens of context together.
  std::size_t decoding = 0;
  double context = 0;
  std::size_t prompt_tokens = 0;
};

/// Runs the steps of one instance, one pipeline stage at a time. A StepWork must stay alive until its
/// `on_end` is called.
class StepRunner {
 public:
  using OnEnd = std::function<void()>;

  StepRunner() = default;
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  virtual ~StepRunner() = default;

  virtual void run(std::size_t stage, const StepWork& work, OnEnd on_end) = 0;
  /// Sends a stage's output to the next stage, while the sender goes on.
  virtual void send(std::size_t stage, const StepWork& work, OnEnd on_end) = 0;
  /// Drops all that is under way, because the instance has failed. No pending `on_end` is called.
  virtual void abandon() = 0;
};

}  // namespace icsim::serving
