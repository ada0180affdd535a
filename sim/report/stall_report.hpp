// This header is internal: it may change in any release.
#pragma once

#include "icsim/report/json.hpp"

namespace icsim {

/// Gives `stalls[]` of a result. Above a few thousand, one entry stands for those with like roots, unless all
/// are asked for.
Json stalls_json(const Platform& platform, const RunResult& run, bool lists_all);
/// Gives the stalls that are worth showing to a person, with one entry for those with like roots.
Json main_stalls_json(const Platform& platform, const RunResult& run);
/// Gives the summary's table of the costliest stalls, which is empty if none cost anything.
std::string stall_table(const Platform& platform, const RunResult& run);
/// Says what kind of root a stall has: "buffer", "drain" or "backpressure".
std::string_view kind_of_root(const Platform& platform, ChannelId root, bool is_own_buffer);

}  // namespace icsim
