// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <string>

#include "icsim/network/work_limits.hpp"
#include "icsim/program/result.hpp"

namespace icsim::components {

/// Counts the work that a run has done, and says when it can no longer afford the more exact method. It
/// counts events and hops, never seconds, so that the same input gives the same result on any machine.
class Budget {
 public:
  explicit Budget(const WorkLimits& limits) : limits_(limits) {}

  const WorkLimits& limits() const { return limits_; }

  /// Gives the events that packets may still take. Small components cost little and are remembered, so they
  /// are always affordable.
  std::int64_t packet_events_left() const {
    return std::max(std::min(limits_.packet_events, always_affordable),
                    limits_.packet_events - packet_events_);
  }
  /// The estimate is rough, so packets are tried unless it is far beyond what is left.
  bool may_try_packets(double estimate) const {
    return estimate <= 3 * static_cast<double>(packet_events_left());
  }
  bool is_out_of_packets() const { return packet_events_ >= limits_.packet_events; }
  void spend_on_packets(std::int64_t events) { packet_events_ += events; }

  /// Says whether a batch with this many streams and hops should be lumped, that is, moved as classes of like
  /// streams. Lumping saves more on a wider batch, so a wider batch reaches the limit sooner.
  bool needs_lumping(std::size_t streams, std::size_t hops) const {
    return hops >= limits_.hops_at_once || (streams >= least_streams_to_lump &&
                                            hops_ * streams / least_streams_to_lump >= limits_.hops_in_all);
  }
  void spend_on_hops(std::size_t hops) { hops_ += hops; }

  /// Says whether a chain's slices may be sent one by one. A run that has sent many chains is a model's step,
  /// in which each chain matters little, so it gets a fifth of the limit. Once a run has lumps, every chain
  /// but its first gets a fiftieth, since each slice that meets lumps forces them all to be solved again.
  bool can_afford_slices(double slices) const {
    const double parts = chains_ > 0 && counts.parts_lumped > 0 ? 50 : chains_ < few_chains ? 1 : 5;
    return slices_ + slices <= static_cast<double>(limits_.slices) / parts;
  }
  void spend_on_slices(double slices) {
    slices_ += slices;
    ++chains_;
  }
  /// Notes that a chain which kept to its timetable ended later than it was due. Chains that are late at the
  /// same time can delay the run only once, so that time counts once.
  void note_late_chain(Seconds due, Seconds end) {
    late_chains_ += std::max(Seconds(), end - std::max(due, late_until_));
    late_until_ = std::max(late_until_, end);
  }
  /// Says whether the late chains were held up for long enough to put the run's time in doubt.
  bool doubts_chains(Seconds run) const { return late_chains_ > run / 100; }

  /// Notes a reason why the result may differ from `--exact`.
  void admit(const std::string& reason) {
    if (!reason.empty() && std::ranges::find(approximate, reason) == approximate.end())
      approximate.push_back(reason);
  }

  EngineCounts counts;
  std::vector<std::string> approximate;

 private:
  static constexpr std::int64_t always_affordable = 20'000;
  static constexpr std::size_t least_streams_to_lump = 64;
  static constexpr std::size_t few_chains = 32;

  WorkLimits limits_;
  std::int64_t packet_events_ = 0;
  std::size_t hops_ = 0;
  double slices_ = 0;
  std::size_t chains_ = 0;
  Seconds late_chains_;
  Seconds late_until_;
};

inline std::string rates_in_place_of_packets(std::string_view obstacle) {
  return "some traffic moved as rates because packets would have taken too long, although " +
         std::string(obstacle);
}

inline const std::string lumped_links =
    "some very wide operations were moved as classes of like streams on classes of like links, which evens "
    "out the differences within a class and keeps their replicas in step";

inline const std::string unaffordable_slices =
    "some collectives had too many slices to send one by one while their streams got in each other's way or "
    "met other traffic, so a stream that was held up did not always hold up those that follow it";

inline const std::string sampled_waves =
    "an all-to-all had too many waves of sends to solve each, so a few stood for those of like reach, all "
    "ranks started each wave together, and like links share their mean counters";

inline const std::string fresh_connections =
    "moving every packet under congestion control would have taken too long, so operations were solved "
    "one by one, and each connection began each of them at its line's rate";

inline const std::string swinging_backlogs =
    "backpressure fed back on itself so that some buffers filled and emptied in turn, which lets a small "
    "difference move single finishes by several percent, under --exact too";

}  // namespace icsim::components
