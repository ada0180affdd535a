// Release 08dc356 promised a limit from the result alone. The engine itself uses `infer_reliefs`.
#include "icsim/engine/critical_path.hpp"

#include <algorithm>
#include <map>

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

/// The wire time on the critical path that software, and not a link, may have set.
struct Pacing {
  Seconds by_collectives;
  Seconds by_caps;

  void count(const Task& task, const TimeSplit& split) {
    const Seconds wire = split[Activity::wire];
    const auto* transfer = std::get_if<Transfer>(&task.work);
    if (transfer == nullptr) by_collectives += wire;
    if (transfer != nullptr && transfer->rate && transfer->size / *transfer->rate > wire * 0.9)
      by_caps += wire;
  }
};

Limit find_limit(const RunResult& result, Limit::Kind of_compute, const Pacing& pacing) {
  if (result.time == Seconds()) return {};
  switch (result.split.largest()) {
    case Activity::compute:
      return {of_compute};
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
  const Seconds half = result.split[Activity::wire] / 2;
  if (pacing.by_caps > half) return {Limit::Kind::sender_rate};
  const Limit busiest = busiest_channel(result);
  const ChannelUse* use = result.use_of(busiest.channel);
  const bool links_have_time = result.stack != Stack::ideal && pacing.by_collectives > half &&
                               use != nullptr && use->busy < result.split[Activity::wire] * 0.6;
  return links_have_time ? Limit{Limit::Kind::channels, busiest.channel} : busiest;
}

}  // namespace

void trace_critical_path(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  Pacing pacing;
  std::map<Limit::Kind, Seconds> by_limit{{Limit::Kind::memory_bandwidth, {}}};
  for (const TaskId id : sum_critical_path(program, records, result)) {
    pacing.count(program.tasks[id], records[id].split);
    if (records[id].limit != Limit::Kind::none) by_limit[records[id].limit] += records[id].split.total();
  }
  result.limit = find_limit(
      result, std::ranges::max_element(by_limit, {}, [](const auto& entry) { return entry.second; })->first,
      pacing);
}

}  // namespace icsim
