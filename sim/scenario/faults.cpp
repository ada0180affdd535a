#include "icsim/scenario/faults.hpp"

#include <map>

#include <fmt/core.h>

namespace icsim {
namespace {

/// Remembers which entry last touched each link and each GPU.
class LastEntries {
 public:
  /// Gives the earliest remembered entry that shares a link or a GPU with this one.
  const FaultEntry* sharing_with(const FaultEntry& entry) const {
    const FaultEntry* found = nullptr;
    for (const Subject& subject : subjects_of(entry)) {
      const auto last = entries_.find(subject);
      if (last != entries_.end() && (found == nullptr || last->second < found)) found = last->second;
    }
    return found;
  }

  void remember(const FaultEntry& entry) {
    for (const Subject& subject : subjects_of(entry)) entries_[subject] = &entry;
  }

 private:
  using Subject = std::pair<bool, std::size_t>;

  static std::vector<Subject> subjects_of(const FaultEntry& entry) {
    std::vector<Subject> subjects;
    for (const std::size_t id : entry.gpus.empty() ? entry.links : entry.gpus)
      subjects.emplace_back(entry.gpus.empty(), id);
    return subjects;
  }

  std::map<Subject, const FaultEntry*> entries_;
};

Events::Fault slowdown(const FaultEntry& entry, const FaultEntry* next) {
  Events::Fault fault{entry.links, entry.gpus, *entry.speed, entry.at + entry.outage.value_or(Seconds()),
                      next != nullptr ? next->at : max_simulated_time};
  fault.set = fmt::format("events.{}.speed={}", entry.index, fault.eased_speed());
  return fault;
}

std::string time_assignment(const FaultEntry& entry, std::string_view key, Seconds time) {
  return fmt::format("events.{}.{}={:.12g}us", entry.index, key, time.value() * 1e6);
}

}  // namespace

std::vector<Events::Fault> find_faults(const std::vector<FaultEntry>& entries) {
  std::vector<Events::Fault> faults;
  // The walk goes backwards, so that the entry which ends each fault is known by then.
  LastEntries later;
  LastEntries later_speeds;
  for (std::size_t i = entries.size(); i-- > 0;) {
    const FaultEntry& entry = entries[i];
    if (entry.speed && *entry.speed < 1) faults.push_back(slowdown(entry, later_speeds.sharing_with(entry)));
    if (entry.outage) {
      faults.push_back({entry.links,
                        {},
                        0,
                        entry.at,
                        entry.at + *entry.outage,
                        time_assignment(entry, "outage", *entry.outage / 2)});
    }
    const FaultEntry* next = later.sharing_with(entry);
    if (entry.takes_down && !entry.links.empty() && next != nullptr && next->brings_up) {
      faults.push_back(
          {entry.links, {}, 0, entry.at, next->at, time_assignment(*next, "at", (entry.at + next->at) / 2)});
    }
    later.remember(entry);
    if (entry.speed || entry.brings_up) later_speeds.remember(entry);
  }
  return faults;
}

}  // namespace icsim
