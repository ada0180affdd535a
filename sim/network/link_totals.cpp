#include "icsim/network/link_totals.hpp"

#include <algorithm>

#include "icsim/network/stall_roots.hpp"

namespace icsim {

void add_counters(const ChannelUse& use, std::size_t times, ChannelUse& total) {
  total.payload += use.payload * times;
  total.busy += use.busy * times;
  total.stalled += use.stalled * times;
  total.peak_buffered = std::max(total.peak_buffered, use.peak_buffered);
  total.peak_in_flight = std::max(total.peak_in_flight, use.peak_in_flight);
}

void blame(std::vector<TaskStall>& stalls, const TaskStall& more) {
  // The latest tasks are the likeliest to come again.
  const auto known = std::find_if(stalls.rbegin(), stalls.rend(), [&](const TaskStall& each) {
    return each.task == more.task && each.root == more.root;
  });
  if (known == stalls.rend()) return stalls.push_back(more);
  known->time += more.time;
}

void sum_causes(ChannelUse& use) {
  std::vector<ChannelTime> by_root;
  for (const TaskStall& stall : use.task_stalls) add_time(by_root, stall.root, stall.time);
  use.causes.clear();
  for (const auto& [root, time] : by_root) {
    if (time > Seconds()) use.causes.push_back({root, time});
  }
  std::ranges::stable_sort(use.causes, std::greater(), &StallCause::time);
}

Span span_of_totals(const ChannelUse& use, Seconds start, Seconds end) {
  Span span{.start = start,
            .end = end,
            .in_flight = use.peak_in_flight,
            .buffered = use.peak_buffered,
            .merged = 2};
  span.split[Activity::wire] = use.busy;
  for (const StallCause& cause : use.causes) span.blame(cause.root, cause.time);
  return span;
}

LinkTotals::LinkTotals(const Platform& platform, const Bundles& bundles, std::span<const TaskId> leaders)
    : platform_(&platform),
      leaders_(leaders),
      classes_{&bundles},
      channel_places_(platform.channels().size()) {}

std::size_t LinkTotals::add_level(const Bundles& classes) {
  if (std::ranges::count(classes_, &classes) == 0) classes_.push_back(&classes);
  return static_cast<std::size_t>(std::ranges::find(classes_, &classes) - classes_.begin()) + 1;
}

template <class Visit>
void LinkTotals::for_each_channel(std::size_t number, Visit visit) const {
  if (platform_ == nullptr || level_of(number) == 0) return visit(number);
  std::ranges::for_each(classes_[level_of(number) - 1]->members_of(first_channel_of(number)), visit);
}

ChannelUse& LinkTotals::use_of(std::size_t number) {
  std::uint32_t& place = number < channel_places_.size() ? channel_places_[number] : places_[number];
  if (place == 0) {
    uses_.push_back({number});
    place = static_cast<std::uint32_t>(uses_.size());
  }
  return uses_[place - 1];
}

void LinkTotals::add(std::span<const ChannelUse> uses, std::span<const ChannelId> channels,
                     std::span<const TaskId> tasks, std::size_t times) {
  for (const ChannelUse& use : uses) {
    ChannelUse& total = use_of(translate(channels, use.channel));
    add_counters(use, times, total);
    for (const auto& [task, root, time] : use.task_stalls)
      blame(total.task_stalls, {leader_of(translate(tasks, task)), translate(channels, root), time * times});
  }
}

void LinkTotals::blame_members(std::size_t root, const Blamed& blamed) {
  const auto& [stalled, stalls] = blamed;
  std::vector<ChannelId> roots;
  for_each_channel(root, [&](ChannelId channel) { roots.push_back(channel); });
  const std::vector<ChannelId> found = nearest_roots(*platform_, no_bundles(), stalled, roots);
  auto& members = blamed_members_[root];
  for (std::size_t i = 0; i < stalled.size(); ++i) {
    blame(use_of(stalled[i]).task_stalls, {stalls[i].task, found[i], stalls[i].time});
    members.emplace_back(stalled[i], found[i]);
  }
  std::ranges::sort(members);
}

/// Divides a payload among the channels of a class. The odd bytes of all bundles into a class of switches go
/// to its members in turn, and so do those out of it. Each switch between two leaves then sends exactly what
/// it gets.
std::vector<Bytes> LinkTotals::deal_payload(std::size_t number, Bytes payload,
                                            NextMembers& next_members) const {
  if (level_of(number) == 0) return {payload};
  const Bundles& classes = *classes_[level_of(number) - 1];
  const Channel& channel = platform_->channel(first_channel_of(number));
  const std::size_t width = classes.width_of(first_channel_of(number));
  const bool enters = classes.count_like(channel.to) > 1;
  std::size_t& next = next_members[{classes.first_like(enters ? channel.to : channel.from), enters}];
  std::vector<Bytes> payloads(width, payload / width);
  const Bytes odd = payload - payloads.front() * width;
  for (std::int64_t i = 0; i < std::abs(odd.value()); ++i)
    payloads[next++ % width] += Bytes(odd > Bytes() ? 1 : -1);
  return payloads;
}

/// Hands what was counted under wide numbers to the single channels.
void LinkTotals::share_out() {
  std::map<std::size_t, Blamed> by_root;
  NextMembers next_members;
  // The loop uses an index, since it adds the members to the list.
  for (std::size_t i = 0, end = platform_ != nullptr && !places_.empty() ? uses_.size() : 0; i < end; ++i) {
    const std::size_t number = uses_[i].channel;
    ChannelUse each = std::exchange(uses_[i], {number});
    const std::vector<Bytes> payloads = deal_payload(number, each.payload, next_members);
    auto payload = payloads.begin();
    for_each_channel(number, [&](ChannelId member) {
      each.payload = *payload++;
      add_counters(each, 1, use_of(member));
      for (const TaskStall& stall : each.task_stalls) {
        if (stall.root == number || level_of(stall.root) == 0) {
          blame(use_of(member).task_stalls,
                {stall.task, stall.root == number ? member : stall.root, stall.time});
          continue;
        }
        by_root[stall.root].first.push_back(member);
        by_root[stall.root].second.push_back(stall);
      }
    });
  }
  for (const auto& [root, blamed] : by_root) blame_members(root, blamed);
}

std::vector<ChannelUse> LinkTotals::report() {
  share_out();
  std::vector<ChannelUse> channels;
  channels.reserve(uses_.size());
  for (; !uses_.empty(); uses_.pop_front()) {
    if (uses_.front().payload > Bytes()) sum_causes(channels.emplace_back(std::move(uses_.front())));
  }
  std::ranges::sort(channels, {}, &ChannelUse::channel);
  return channels;
}

std::vector<std::size_t> LinkTotals::numbers_of(ChannelId channel) const {
  std::vector<std::size_t> numbers{channel};
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    if (classes_[i]->width_of(channel) > 1)
      numbers.push_back(wide_number(classes_[i]->first_of(channel), i + 1));
  }
  return numbers;
}

ChannelId LinkTotals::root_of(ChannelId channel, std::size_t root) const {
  const auto members = blamed_members_.find(root);
  if (members == blamed_members_.end()) return first_channel_of(root);
  const auto found = std::ranges::lower_bound(members->second, std::pair(channel, ChannelId{0}));
  return found != members->second.end() && found->first == channel ? found->second : first_channel_of(root);
}

}  // namespace icsim
