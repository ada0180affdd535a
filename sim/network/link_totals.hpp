// This header is internal: it may change in any release.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "icsim/network/channel_numbers.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// Adds up the counters of a run's channels, whichever method moved the bytes. channel_numbers.hpp explains
/// the wide numbers under which a class of channels is counted.
class LinkTotals {
 public:
  /// Makes totals that keep wide numbers and tasks as they are, for a solution that is added to others later.
  LinkTotals() = default;
  /// Makes the totals of a whole run, which report single channels. They count a task's stalls under its
  /// entry in `leaders`, which is the first task of its operation.
  LinkTotals(const Platform& platform, const Bundles& bundles, std::span<const TaskId> leaders);

  /// Registers another grouping of channels, and gives the level of its wide numbers. `classes` must outlast
  /// the report.
  std::size_t add_level(const Bundles& classes);
  TaskId leader_of(TaskId task) const { return leaders_.empty() ? task : leaders_[task]; }

  /// Adds to the counters. `channels` and `tasks` translate the numbers in `uses`, unless they are empty.
  void add(std::span<const ChannelUse> uses, std::span<const ChannelId> channels = {},
           std::span<const TaskId> tasks = {}, std::size_t times = 1);
  /// Gives the channels that carried data, in the platform's order, and leaves no counters behind.
  std::vector<ChannelUse> report();

  /// Gives the channel's own number, and the wide numbers of the classes that it belongs to.
  std::vector<std::size_t> numbers_of(ChannelId channel) const;
  /// Gives the single channel that the report has blamed for those stalls of `channel` that were counted
  /// under the number `root`.
  ChannelId root_of(ChannelId channel, std::size_t root) const;

 private:
  /// This says which member of a class gets the next odd byte. The key is a class of switches, and whether
  /// the bytes enter or leave them.
  using NextMembers = std::map<std::pair<DeviceId, bool>, std::size_t>;
  /// These are single channels, and their stalls under one wide root.
  using Blamed = std::pair<std::vector<ChannelId>, std::vector<TaskStall>>;

  template <class Visit>
  void for_each_channel(std::size_t number, Visit visit) const;
  ChannelUse& use_of(std::size_t number);
  std::vector<Bytes> deal_payload(std::size_t number, Bytes payload, NextMembers& next_members) const;
  void share_out();
  void blame_members(std::size_t root, const Blamed& blamed);

  const Platform* platform_ = nullptr;
  std::span<const TaskId> leaders_;
  /// Entry i holds the classes of level i + 1.
  std::vector<const Bundles*> classes_;
  std::deque<ChannelUse> uses_;
  /// These hold positions in `uses_`, plus one. The vector serves the single channels of a whole run, and the
  /// map serves all other numbers.
  std::vector<std::uint32_t> channel_places_;
  std::unordered_map<std::size_t, std::uint32_t> places_;
  /// For each wide root, this lists the stalled channels in order, each with the member of the root that it
  /// blames.
  std::map<std::size_t, std::vector<std::pair<ChannelId, ChannelId>>> blamed_members_;
};

/// Adds `more` to the entry with the same task and root, or appends it if there is none.
void blame(std::vector<TaskStall>& stalls, const TaskStall& more);
/// Sums a channel's stalls by root into its causes, with the longest first.
void sum_causes(ChannelUse& use);
/// Gives one span that holds all of a channel's totals, for use when their course over time is not known.
Span span_of_totals(const ChannelUse& use, Seconds start, Seconds end);
/// Adds a channel's counters to `total` this many times. It leaves out the causes of the stalls.
void add_counters(const ChannelUse& use, std::size_t times, ChannelUse& total);

inline std::size_t translate(std::span<const std::size_t> table, std::size_t number) {
  return table.empty() || number == no_index ? number : table[number];
}

}  // namespace icsim
