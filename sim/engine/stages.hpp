// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/recording.hpp"

namespace icsim {

/// Says which pipeline stage, or which of several workloads, each device works for.
struct Stages {
  Stages(const Platform& platform, const Program& program);

  std::vector<Stage> all;
  /// This gives each device's index into `all`. A NIC or CPU has the first stage of its node's GPUs, and a
  /// switch has none.
  std::vector<std::size_t> of_device;
};

}  // namespace icsim
