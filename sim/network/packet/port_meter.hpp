#pragma once

#include <boost/container/flat_map.hpp>

#include "icsim/network/packet/lane.hpp"
#include "icsim/network/packet/port_timeline.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim::packet {

/// Watches a port and keeps its counters and timeline. It has no say in what the port does.
class PortMeter {
 public:
  PortMeter(ChannelId id, const Channel& channel, const TrackBudget& track_budget, Fabric& fabric);

  /// Notes the port's state after it has acted at `now`: how many sub-links wait for credit, and how much
  /// sending lies ahead.
  void observe(Picoseconds now, std::size_t stalled_sub_links, Picoseconds busy_ahead,
               Picoseconds busy_until) {
    stalled_ = stalled_until(now);
    if (stalled_sub_links_ > 0) last_stall_end_ = now;
    observed_at_ = now;
    stalled_sub_links_ = static_cast<std::uint32_t>(stalled_sub_links);
    if (timeline_) timeline_->record(reading(now), stalled_sub_links > 0, busy_ahead, busy_until);
  }
  void count_packet(const Packet& packet, Picoseconds duration) {
    payload_ += packet.payload;
    busy_ += duration;
    task_ = packet.leg->task;
    if (timeline_) timeline_->note_packet(task_, packet.lane->in_flight());
  }
  void count_level(Bytes buffered) {
    if (timeline_) timeline_->note_level(buffered);
  }
  /// Notes that a packet has left the receiver's buffer. Each packet votes for the root of its wait, weighted
  /// by the length of that wait. The leading root is therefore the one whose packets take up most of the
  /// buffer. Old votes fade within a few dozen packets.
  void count_wait(const WaitCause& holdup) {
    lead_ -= lead_ / 32;
    lead_ += holdup.root == leading_root_ ? holdup.waited : Picoseconds() - holdup.waited;
    if (lead_ >= Picoseconds()) return;
    lead_ = Picoseconds() - lead_;
    leading_root_ = holdup.root;
  }
  /// Counts a sub-link's stall that has just ended. `holdup` is the cause that came with the last credit.
  void count_stall(Picoseconds duration, const WaitCause& holdup);

  /// Gives how long the mean sub-link has stalled so far.
  Seconds stalled(Picoseconds now) const { return mean(stalled_until(now) + counters_->skipped_stall); }
  /// Gives the cause of a packet's wait for this port since `ready`. The root is this port, unless the port
  /// itself stalled in that time, in which case it is the root of that stall.
  WaitCause holdup_since(Picoseconds ready, Picoseconds now) const {
    if (ready == now) return {};
    return {now - ready, stalled_sub_links_ > 0 || last_stall_end_ > ready ? root_ : id_};
  }
  /// Gives the root of most of the port's stalled time so far.
  std::size_t main_root();
  /// Gives the stalls of one task by root. If it has had none, the main root stands in.
  std::vector<ChannelTime> roots_of(TaskId task);

  /// Starts the measured stretch that `skip` extrapolates from.
  void mark(Picoseconds now);
  void count_skipped(Bytes payload) { counters_->payload_to_skip += payload; }
  struct PortState {
    std::size_t live = 0;
    Picoseconds busy_ahead;
    /// A byte of payload nominally takes this long. It is used if the port has sent nothing since the mark.
    double nominal_picoseconds = 0;
  };
  /// Counts a skipped `duration`. In it the port sent the payload that `count_skipped` was given, and
  /// otherwise behaved as it has since `mark`.
  void skip(Picoseconds now, Picoseconds duration, const PortState& port);

  ChannelUse finish();

 private:
  /// These are stalled times by task and root.
  using Blames = boost::container::flat_map<std::pair<TaskId, std::size_t>, Picoseconds>;
  /// No packet touches these counters, so they are kept out of the port's cache lines.
  struct Counters {
    std::size_t sub_links = 0;
    /// This holds the stalled time of each root, in the order in which the roots first appeared.
    std::vector<std::pair<std::size_t, Picoseconds>> stalls_by_root;
    Blames before_mark;
    Blames since_mark;
    PortTimeline::Reading mark;
    Bytes payload_at_mark;
    Bytes payload_to_skip;
    Picoseconds skipped_busy;
    Picoseconds skipped_stall;
  };

  Seconds mean(Picoseconds total) const { return to_seconds(total) / counters_->sub_links; }
  Picoseconds stalled_until(Picoseconds now) const {
    return stalled_ + (now - observed_at_) * stalled_sub_links_;
  }
  PortTimeline::Reading reading(Picoseconds now) const { return {now, busy_, stalled_until(now), root_}; }
  void blame(TaskId task, std::size_t root, Picoseconds duration) const;
  void blame(std::size_t root, Picoseconds duration) const;
  void settle_blame();
  /// Shares skipped stall time among tasks and roots in the proportions seen since the mark. Gives a span
  /// with those stalls and their causes.
  Span blame_like_since_mark(Picoseconds duration);

  std::unique_ptr<PortTimeline> timeline_;
  std::size_t leading_root_ = no_index;
  Picoseconds lead_;
  ChannelId id_;
  bool covers_bdp_;
  std::uint32_t stalled_sub_links_ = 0;
  Bytes payload_;
  /// These times are summed over the sub-links.
  Picoseconds busy_;
  Picoseconds stalled_;
  Picoseconds observed_at_;
  Picoseconds last_stall_end_;
  std::size_t root_;
  std::size_t downstream_root_ = no_index;
  /// These stalls are not yet in `counters_`. The first has `downstream_root_` as its root, and the second
  /// has this port.
  Picoseconds passed_on_;
  Picoseconds own_;
  /// A stall counts for the task of the last packet sent. The stalls that are not yet in `counters_` belong
  /// to `stalled_task_`.
  TaskId task_ = 0;
  TaskId stalled_task_ = 0;
  std::unique_ptr<Counters> counters_;
};

}  // namespace icsim::packet
