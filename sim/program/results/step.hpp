// This is the result of a model's step. Include result.hpp, which is where this is promised to stay.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "icsim/program/program.hpp"

namespace icsim {

/// Of the busiest pipeline stage.
struct Breakdown {
  /// By ComputeKind.
  std::array<Seconds, 3> compute{};
  /// That no compute hides.
  Seconds communication;
  Seconds bubble;

  static constexpr std::array<std::string_view, 5> names{"gemm", "attention", "other_compute",
                                                         "communication", "bubble"};
  std::array<Seconds, names.size()> parts() const {
    return {compute[0], compute[1], compute[2], communication, bubble};
  }
};

/// Like tasks on the critical path.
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
  /// Of the same stage, behind compute.
  Seconds hidden_communication;
  /// The longest first.
  std::vector<CriticalOperation> critical;
};

}  // namespace icsim
