// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/stream_plan.hpp"

// This file models vLLM's own all-reduce kernels, in which GPUs read and write each other's buffers between
// barriers. They serve 2, 4, 6 or 8 fully joined GPUs. For M bytes on n GPUs, each GPU reads (n - 1) M from
// its peers in one shot, or 2 (n - 1) M / n in two shots. Larger messages go through symmetric memory, where
// the switch may sum them. docs/stacks.md has the limits between these kernels.
namespace icsim::vllm {

/// Gives the kernel that vLLM would take, or nothing if it leaves the collective to NCCL.
std::optional<StreamPlan> choose_kernel(const Request& request, const Tuning& tuning);
/// Plans vLLM's peer kernel, in one shot or two as the collective's algorithm says.
StreamPlan peer_streams(const Request& request);

}  // namespace icsim::vllm
