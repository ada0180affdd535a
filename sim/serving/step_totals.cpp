#include "icsim/serving/step_totals.hpp"

#include <algorithm>
#include <utility>

#include "icsim/core/lists.hpp"
#include "icsim/network/link_totals.hpp"

namespace icsim::serving {

void StepTotals::Link::add_counters(const Link& more, double times) {
  payload += more.payload * times;
  busy += more.busy * times;
  peak_buffered = std::max(peak_buffered, more.peak_buffered);
  peak_in_flight = std::max(peak_in_flight, more.peak_in_flight);
}

void StepTotals::add_stalls(const RunResult& run, const StandIns& tasks, double times) {
  runs.insert(&run);
  std::vector<TaskId> of_operation;
  for (const std::string& name : run.operations) of_operation.push_back(tasks.of_operation(name));
  for (const ChannelUse& use : run.channels) {
    for (const auto& [operation, root, time] : use.task_stalls)
      links[use.channel].stalls[{of_operation[operation], root}] += time * times;
  }
  for (const Stall& stall : run.stalls) {
    if (stall.cost > Seconds()) costs[{of_operation[stall.operation], stall.link}] += stall.cost * times;
  }
}

void StepTotals::add(const RunResult& run, const StandIns& tasks, double times) {
  add_stalls(run, tasks, times);
  packet_hops += static_cast<double>(run.engine.packet_hops) * times;
  messages += static_cast<double>(run.engine.messages) * times;
  for (const ChannelUse& use : run.channels)
    links[use.channel].add_counters({use.payload.real(), use.busy, use.peak_buffered, use.peak_in_flight},
                                    times);
}

void StepTotals::add(const StepTotals& other, const ChannelMap& matches, double times) {
  const auto match = [&](ChannelId id) {
    const auto found = matches.find(id);
    return found != matches.end() ? found->second : id;
  };
  for (const auto& [channel, more] : other.links) {
    Link& link = links[match(channel)];
    link.add_counters(more, times);
    for (const auto& [key, time] : more.stalls) link.stalls[{key.first, match(key.second)}] += time * times;
  }
  for (const auto& [key, cost] : other.costs) costs[{key.first, match(key.second)}] += cost * times;
  runs.insert(other.runs.begin(), other.runs.end());
  packet_hops += other.packet_hops * times;
  messages += other.messages * times;
}

std::vector<ChannelId> StepTotals::channels() const {
  std::vector<ChannelId> all;
  all.reserve(links.size());
  for (const auto& [channel, link] : links) all.push_back(channel);
  return all;
}

void StepTotals::add_to(RunResult& result) const {
  std::map<ChannelId, ChannelUse> all;
  for (ChannelUse& use : std::exchange(result.channels, {})) all.emplace(use.channel, std::move(use));
  for (const auto& [channel, link] : links) {
    ChannelUse& use = all.try_emplace(channel, ChannelUse{channel}).first->second;
    add_counters(
        {channel, Bytes(std::llround(link.payload)), link.busy, {}, link.peak_buffered, link.peak_in_flight},
        1, use);
    for (const auto& [key, time] : link.stalls) {
      if (time <= Seconds()) continue;
      use.stalled += time;
      blame(use.task_stalls, {key.first, key.second, time});
    }
    sum_causes(use);
  }
  for (auto& [channel, use] : all) result.channels.push_back(std::move(use));
  result.engine.packet_hops += std::llround(packet_hops);
  result.engine.messages += std::llround(messages);
  // The runs are in no fixed order, so their reasons are sorted to keep the result the same.
  std::set<std::string> reasons;
  for (const RunResult* run : runs) {
    result.engine.add_work(run->engine);
    reasons.insert(run->approximate.begin(), run->approximate.end());
  }
  for (const std::string& reason : reasons) find_or_append(result.approximate, reason);
}

}  // namespace icsim::serving
