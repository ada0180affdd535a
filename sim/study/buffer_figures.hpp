#pragma once

#include "icsim/platform/platform.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// Sets a run's efficiency beside the formula for one channel, and says from its stalls why they differ.
BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best_time);
/// Does the same with the efficiency of the rule's metric, whose best value is `best`.
BufferFigures compare_with_formula(const Trial& trial, ChannelId id, Seconds best, const KneeRule& rule);

}  // namespace icsim
