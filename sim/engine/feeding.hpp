// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// Marks the stalls that come from merely feeding a slower link. A sender of P bytes at the rate s into a
/// link of the rate r < s must wait for P / r - P / s, whatever the buffers. A root is merely fed if none of
/// its senders waited longer than that, which any competitor would make them do, and if it has no victim. The
/// result's channels and victims must be in already.
void mark_feeding(const Platform& platform, RunResult& result);

}  // namespace icsim
