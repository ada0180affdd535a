// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/stream_plan.hpp"

namespace icsim {

Transport transport_of(TokenKernel kernel);

/// Plans a dispatch or a combine of tokens under a real stack. Unlike NCCL's sends, the GPUs write to all
/// their peers at once, with no proxy thread. docs/experts.md gives the time of each kernel.
StreamPlan token_streams(const Request& request);

}  // namespace icsim
