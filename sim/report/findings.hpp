#pragma once

#include <string>

#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

// A run's conclusions in words, the same in every kind of report.
namespace icsim {

struct Finding {
  std::string topic;
  std::string text;
};

/// What only some runs have: their parts, their victims and their choice of path.
std::vector<Finding> more_findings(const Platform& platform, const RunResult& run);
std::string describe_crossover(const std::string& fast, const std::string& slow, double bytes);

std::string_view limit_name(Limit::Kind kind);
std::string describe_limit(const Platform& platform, const RunResult& run);
/// Whether buffers limit the run, and why links stalled if they did.
std::string describe_buffers(const Platform& platform, const RunResult& run);
std::string describe_stall_root(const Platform& platform, ChannelId stalled, ChannelId root);
std::string describe_memory(const MemoryUse& memory);
/// Empty if the timeline is exact.
std::string describe_summarising(const RunResult& run);

}  // namespace icsim
