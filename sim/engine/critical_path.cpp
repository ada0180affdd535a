#include "icsim/engine/critical_path.hpp"

#include <algorithm>

namespace icsim {
namespace {

Limit busiest_channel(const RunResult& result) {
  if (result.channels.empty()) return {};
  return {Limit::Kind::bandwidth, std::ranges::max_element(result.channels, {}, &ChannelUse::busy)->channel};
}

/// The root of the worst link's stalls: a buffer too small, or else a port with more to send than it can.
Limit root_of_stalls(const RunResult& result) {
  const std::vector<const ChannelUse*> worst = result.worst_channels();
  if (worst.empty() || worst.front()->causes.empty()) return busiest_channel(result);
  const std::size_t root = worst.front()->causes.front().root;
  const ChannelUse* use = result.use_of(root);
  const bool lacks_buffer =
      root == worst.front()->channel || (use != nullptr && use->stalled_by_buffer() > use->busy / 100);
  return {lacks_buffer ? Limit::Kind::buffer : Limit::Kind::bandwidth, root};
}

Limit find_limit(const RunResult& result, Seconds memory_bound) {
  if (result.time == Seconds()) return {};
  switch (result.split.largest()) {
    case Activity::compute:
      return {memory_bound * 2 >= result.split[Activity::compute] ? Limit::Kind::memory_bandwidth
                                                                  : Limit::Kind::flops};
    case Activity::startup:
      return {Limit::Kind::latency};
    case Activity::waiting:
      return {Limit::Kind::start_time};
    case Activity::wire:
    case Activity::stall:
      break;
  }
  // While a window is too small, a faster wire would only wait longer.
  const bool stalls_matter = result.split[Activity::stall] > result.split[Activity::wire] / 50;
  if (stalls_matter) return root_of_stalls(result);
  const Limit busiest = busiest_channel(result);
  const ChannelUse* use = result.use_of(busiest.channel);
  const bool links_have_time =
      result.stack != Stack::ideal && use != nullptr && use->busy < result.split[Activity::wire] * 0.6;
  return links_have_time ? Limit{Limit::Kind::channels, busiest.channel} : busiest;
}

}  // namespace

void trace_critical_path(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  const auto last = std::ranges::max_element(records, {}, &TaskRecord::end);
  result.time = last->end;
  StepResult step;
  Seconds memory_bound;
  for (auto id = static_cast<TaskId>(last - records.begin()); id != no_index; id = records[id].started_by) {
    const TimeSplit& split = records[id].split;
    result.split += split;
    const auto* compute = std::get_if<Compute>(&program.tasks[id].work);
    (compute != nullptr ? step.compute[static_cast<std::size_t>(compute->kind)] : step.communication) +=
        split.total();
    if (records[id].is_memory_bound) memory_bound += split.total();
  }
  if (program.memory) {
    step.memory = *program.memory;
    result.step = step;
  }
  result.limit = find_limit(result, memory_bound);
}

}  // namespace icsim
