// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/stages.hpp"
#include "icsim/engine/task_record.hpp"
#include "icsim/program/operations.hpp"

namespace icsim {

/// Gives the role of each of a result's channels. The channels must still have their stalls by task, or no
/// victim is found.
std::vector<LinkRole> find_roles(const Operations& operations, const std::vector<TaskRecord>& records,
                                 const RunResult& result);

/// Groups a result's channels into a few hundred classes at most, and chooses the members that get tracks:
/// the first of each class, the links and roots that the result's stalls name, and then as many others as a
/// timeline has room for.
std::vector<LinkClass> find_link_classes(const Platform& platform, const Stages& stages,
                                         std::span<const LinkRole> roles, const RunResult& result);

}  // namespace icsim
