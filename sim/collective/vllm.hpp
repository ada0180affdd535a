// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/stream_plan.hpp"

// vLLM's own all-reduce kernels, in which GPUs read and write each other's buffers between barriers.
namespace icsim::vllm {

/// Gives the kernel that vLLM would take, or nothing if it leaves the collective to NCCL.
std::optional<StreamPlan> choose_kernel(const Request& request, const Tuning& tuning);
/// Plans the peer kernel with the shots that the collective names.
StreamPlan peer_streams(const Request& request);

}  // namespace icsim::vllm
