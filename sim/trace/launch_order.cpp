#include "icsim/trace/launch_order.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace icsim::trace {

std::vector<Seconds> sort_by_launch(Profile& profile) {
  std::deque<GpuOperation>& all = profile.operations;
  std::ranges::sort(all, {},
                    [](const GpuOperation& one) { return std::tie(one.start, one.end, one.correlation); });
  // An operation was issued before it started, and before the next one of its stream was.
  std::vector<std::pair<Seconds, Index>> order(all.size());
  std::vector<Seconds> next_issues(profile.stream_devices.size(), max_simulated_time);
  for (std::size_t i = all.size(); i-- > 0;) {
    const Seconds launched =
        all[i].launch != no_place ? profile.host_calls[all[i].launch].start : all[i].start;
    Seconds& issue = next_issues[all[i].stream];
    issue = std::min(issue, launched);
    order[i] = {issue, static_cast<Index>(i)};
  }
  std::ranges::sort(order);
  std::deque<GpuOperation> sorted;
  std::vector<Seconds> issues;
  issues.reserve(all.size());
  for (const auto& [issue, place] : order) {
    sorted.push_back(all[place]);
    issues.push_back(issue);
  }
  all = std::move(sorted);
  return issues;
}

std::vector<bool> find_blocked_launches(const Profile& profile) {
  // An H200 held 1,021 small launches. Those with many arguments take more room.
  constexpr std::size_t deep_queue = 400;
  constexpr Seconds slow_launch{15e-6};
  std::vector<bool> is_blocked(profile.host_calls.size());
  std::priority_queue<Seconds, std::vector<Seconds>, std::greater<>> pending_ends;
  Index last = no_place;
  for (const GpuOperation& operation : profile.operations) {
    if (operation.launch == no_place || std::exchange(last, operation.launch) == operation.launch) continue;
    const HostCall& call = profile.host_calls[operation.launch];
    bool made_room = false;
    for (; !pending_ends.empty() && pending_ends.top() <= call.end; pending_ends.pop())
      made_room = pending_ends.top() > call.start;
    is_blocked[operation.launch] = made_room && pending_ends.size() >= deep_queue &&
                                   call.end - call.start > slow_launch &&
                                   call.kind != HostCall::Kind::graph_launch;
    pending_ends.push(operation.end);
  }
  return is_blocked;
}

bool is_prompted_by(const Timed& operation, Seconds launch, Seconds last_launch) {
  constexpr Seconds at_once{20e-6};
  const Seconds middle = (operation.start + operation.end) / 2;
  return launch > std::max(middle, operation.end - at_once) && launch <= operation.end + at_once &&
         last_launch < middle;
}

bool waits_unrecorded(const Profile& profile) {
  // A host that keeps its own pace often launches near the end of a short collective, by chance.
  constexpr Seconds telling{60e-6};
  std::vector<Seconds> launches;
  for (const GpuOperation& operation : profile.operations) {
    if (operation.launch != no_place) launches.push_back(profile.host_calls[operation.launch].start);
  }
  std::ranges::sort(launches);
  std::size_t followed = 0;
  std::size_t prompting = 0;
  for (const GpuOperation& operation : profile.operations) {
    if (operation.kind != TraceNode::Kind::communication || operation.end - operation.start < telling)
      continue;
    const auto next = std::ranges::upper_bound(launches, (operation.start + operation.end) / 2);
    if (next == launches.end() || next == launches.begin()) continue;
    ++followed;
    prompting += is_prompted_by(operation, *next, *(next - 1)) ? 1 : 0;
  }
  return prompting * 2 > followed;
}

}  // namespace icsim::trace
