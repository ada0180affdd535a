// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/rank_trace.hpp"

namespace icsim::trace {

/// Gives the bytes that each rank of an uneven all-to-all sends to each, from their calls, of which those of
/// ranks without files are null. A call with no size has the `usual` one.
///
/// PyTorch cuts a list of splits after 30 entries, and older versions give none, but each call still says how
/// much it sends and receives in all. The matrix starts from the splits that are known, and its columns and
/// rows are then scaled in turn until they have those sums (iterative proportional fitting). So if one of
/// four ranks receives 70 % of all, each is taken to send it 70 % of its input.
std::vector<std::vector<double>> complete_sizes(std::span<const Call* const> calls, Bytes usual);

}  // namespace icsim::trace
