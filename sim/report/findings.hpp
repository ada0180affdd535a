#pragma once

#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

// These functions put a run's conclusions into words, which are the same in every kind of report.
namespace icsim {

struct Finding {
  std::string topic;
  std::string text;
};

/// Gives the findings that only some runs have: on their parts, on the victims of their stalls and on their
/// choice of path.
std::vector<Finding> more_findings(const Platform& platform, const RunResult& run);
std::string describe_crossover(const std::string& fast, const std::string& slow, double bytes);

std::string_view limit_name(Limit::Kind kind);
std::string describe_limit(const Platform& platform, const RunResult& run);
/// Says whether buffers limit the run, and why links stalled if they did.
std::string describe_buffers(const Platform& platform, const RunResult& run);
std::string describe_stall_root(const Platform& platform, ChannelId stalled, ChannelId root);
std::string describe_memory(const MemoryUse& memory);
/// Says how the timeline was summarised. The text is empty if the timeline is exact.
std::string describe_summarising(const RunResult& run);

}  // namespace icsim
