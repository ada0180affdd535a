// These types are the result of a model's step. Include them through result.hpp, which is the stable header.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "icsim/program/program.hpp"

namespace icsim {

/// A breakdown says where the time of the busiest pipeline stage went.
struct Breakdown {
  /// This is indexed by ComputeKind.
  std::array<Seconds, 3> compute{};
  /// This is the communication that no compute hides.
  Seconds communication;
  Seconds bubble;

  static constexpr std::array<std::string_view, 5> names{"gemm", "attention", "other_compute",
                                                         "communication", "bubble"};
  std::array<Seconds, names.size()> parts() const {
    return {compute[0], compute[1], compute[2], communication, bubble};
  }
};

/// This sums the tasks of one operation that lie on the critical path.
struct CriticalOperation {
  std::string name;
  std::size_t count = 0;
  Seconds time;
};

struct StepResult : Breakdown {
  MemoryUse memory;
  std::vector<MemoryUse> stage_memory;
  StepFacts facts;
  Breakdown textbook;
  /// Compute hides this much of the busiest stage's communication.
  Seconds hidden_communication;
  /// The longest operation comes first.
  std::vector<CriticalOperation> critical;
};

}  // namespace icsim
