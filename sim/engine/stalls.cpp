#include "icsim/engine/stalls.hpp"

#include <algorithm>
#include <map>

#include <boost/container_hash/hash.hpp>

#include "icsim/platform/tiers.hpp"

namespace icsim {
namespace {

bool merely_feeds(const ChannelUse& use, std::size_t root) {
  const auto cause = std::ranges::find(use.causes, root, &StallCause::root);
  return cause != use.causes.end() && cause->is_feeding;
}

class StallFinder {
 public:
  StallFinder(const Operations& operations, const RunResult& result)
      : operations_(operations), result_(result) {
    for (const ChannelUse& use : result.channels) {
      for (const auto& [task, root, time] : use.task_stalls) {
        if (time <= Seconds()) continue;
        Entry& entry = entry_of(operations.of_task[task], use, root);
        entry.stall.stalled += time;
        if (time > entry.longest) entry.stall.link = use.channel;
        entry.longest = std::max(entry.longest, time);
      }
    }
  }

  void charge(TaskId task, const TaskRecord& record, Seconds not_before) {
    Seconds noted;
    for (const ChannelTime& each : record.stalled_links) noted += each.time;
    if (noted <= Seconds()) return;
    for (const auto& [link, time] : record.stalled_links) {
      const ChannelUse& use = stalled_use(link, task);
      const std::vector<ChannelTime> roots = roots_on(use, operations_.of_task[task]);
      Seconds all;
      for (const ChannelTime& root : roots) all += root.time;
      for (const auto& [root, share] : roots) {
        const Seconds cost = record.split[Activity::stall] * (time / noted) * (share / all);
        Entry& entry = entry_of(operations_.of_task[task], use, root);
        Stall& stall = entry.stall;
        stall.cost += cost;
        // Of repeats that differ only by rounding, the first is shown.
        if (cost < entry.costliest * (1 - 1e-6)) continue;
        entry.costliest = std::max(entry.costliest, cost);
        stall.link = use.channel;
        stall.task = task;
        stall.start = std::max(not_before, record.end - record.split.total());
        stall.end = record.end;
      }
    }
  }

  std::vector<Stall> take() const {
    std::vector<Stall> stalls;
    stalls.reserve(entries_.size());
    for (const Entry& entry : entries_) stalls.push_back(entry.stall);
    return stalls;
  }

 private:
  struct Entry {
    Stall stall;
    /// These are the most stalled time that one link, and the most cost that one task, has added to the
    /// stall.
    Seconds longest;
    Seconds costliest;
  };
  using Key = std::tuple<std::size_t, std::size_t, bool>;

  Entry& entry_of(std::size_t operation, const ChannelUse& use, std::size_t root) {
    const bool is_own = root == use.channel;
    const auto [place, is_new] = places_.try_emplace({operation, root, is_own}, entries_.size());
    if (is_new)
      entries_.push_back({{.operation = operation,
                           .root = root,
                           .is_own_buffer = is_own,
                           .is_feeding = merely_feeds(use, root),
                           .link = use.channel}});
    return entries_[place->second];
  }

  /// Gives the counters of the link on which a message stalled. A message names a bundle by its first
  /// channel, which packets may not have used. The link on which its operation stalled longest then stands
  /// in.
  const ChannelUse& stalled_use(std::size_t link, TaskId task) {
    if (const ChannelUse* use = result_.use_of(link); use != nullptr && !use->causes.empty()) return *use;
    const std::size_t operation = operations_.of_task[task];
    const auto [known, is_new] = worst_links_.try_emplace(operation, &result_.channels.front());
    if (is_new && !entries_.empty()) {
      const auto rank = [&](const Entry& entry) {
        return std::pair(entry.stall.operation == operation, entry.longest);
      };
      known->second = result_.use_of(std::ranges::max_element(entries_, {}, rank)->stall.link);
    }
    return *known->second;
  }

  /// Gives the roots of an operation's stalls on a channel. All stalls of a short operation may have been
  /// counted for the one before it, whose roots it then takes.
  std::vector<ChannelTime> roots_on(const ChannelUse& use, std::size_t operation) const {
    std::vector<ChannelTime> roots;
    for (const bool takes_others : {false, true}) {
      for (const bool takes_feeding : {false, true}) {
        for (const auto& [task, root, time] : use.task_stalls) {
          if (time > Seconds() && (takes_others || operations_.of_task[task] == operation) &&
              (takes_feeding || !merely_feeds(use, root)))
            add_time(roots, root, time);
        }
        if (!roots.empty()) return roots;
      }
    }
    return {{use.channel, Seconds(1)}};
  }

  const Operations& operations_;
  const RunResult& result_;
  std::vector<Entry> entries_;
  std::unordered_map<Key, std::size_t, boost::hash<Key>> places_;
  /// These are keyed by operation.
  std::map<std::size_t, const ChannelUse*> worst_links_;
};

}  // namespace

std::vector<Stall> find_stalls(const Platform& platform, const Program& program, const Operations& operations,
                               const std::vector<TaskRecord>& records, const std::vector<TaskId>& path,
                               const RunResult& result) {
  StallFinder finder(operations, result);
  for (const TaskId task : path) {
    if (records[task].split[Activity::stall] > Seconds())
      finder.charge(task, records[task], program.tasks[task].not_before);
  }
  std::vector<Stall> stalls = finder.take();
  rank_stalls(platform, stalls);
  return stalls;
}

void rank_stalls(const Platform& platform, std::vector<Stall>& stalls) {
  std::ranges::stable_sort(stalls, std::greater(), &Stall::weight);
  // Roots are alike if they lie in one tier, and cause stalls within a factor of two of the costliest's.
  std::map<std::tuple<std::size_t, bool, bool, Tier>, std::vector<std::size_t>> leaders;
  for (std::size_t i = 0; i < stalls.size(); ++i) {
    Stall& stall = stalls[i];
    std::vector<std::size_t>& known =
        leaders[{stall.operation, stall.is_own_buffer, stall.is_feeding, tier_of(platform, stall.root)}];
    const auto like = std::ranges::find_if(known, [&](std::size_t leader) {
      return stalls[leader].stalled <= stall.stalled * 2 && stall.stalled <= stalls[leader].stalled * 2;
    });
    stall.like = like != known.end() ? *like : known.emplace_back(i);
  }
}

}  // namespace icsim
