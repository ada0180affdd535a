#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// Compares a run's efficiency with the formula min(1, buffer / BDP) for one channel, and uses the run's
/// stalls to say why they differ. The BDP is the channel's bandwidth-delay product.
BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best_time);
/// Does the same with the efficiency of the rule's metric, whose best value is `best`.
BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best, const KneeRule& rule);

}  // namespace icsim
