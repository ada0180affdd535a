// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include <boost/container/flat_map.hpp>

#include "icsim/network/rate/volume.hpp"
#include "icsim/network/track_recorder.hpp"

namespace icsim::rate {

class Component;
struct Wire;

/// A port is one virtual channel of a wire. It stands for the sender's arbiter and for the receive buffer
/// behind its credit.
struct Port {
  Wire* wire = nullptr;
  /// The buffer lets the port send this fast. The value is kept so that each solution can start from the one
  /// before.
  Rate allowance = unlimited;
  /// This is the port's position in the FlowGraph that is being built.
  std::uint32_t node = UINT32_MAX;
};

/// This says what a wire does during one step. `busy` and `stalled` are shares of the time of its mean
/// sub-link.
struct WireState {
  double busy = 0;
  double stalled = 0;
  /// The wire's own buffer is too small and causes this part of `stalled`. `root` is the root of the rest.
  double stalled_by_buffer = 0;
  const Wire* root = nullptr;
  Volume buffered;
  Volume in_flight;
  /// If all the wire's data belongs to one task, this is that task.
  std::size_t task = no_index;
  bool has_several_tasks = false;
  /// This is the sum of the rates of the wire's flows. It is set only when a step's stalls are shared out
  /// among them.
  Rate shared;
};

/// A wire models one bundle as rates see it, or a class of like bundles that act as one wide channel. It
/// keeps its own counters. Its figures are payload, summed over the n working sub-links, which it does not
/// tell apart:
///
///   capacity = n x a sub-link's payload rate x the channel's speed
///   window   = n x a sub-link's usable buffer x payload / bytes on the wire
struct Wire {
  Wire(const Platform& platform, const Bundles& of_routes, std::vector<ChannelId> members);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  /// Reads the channel's health again.
  void follow_health();
  /// Gives the wire a timeline, if it has none yet. The budget is for each of its bundles.
  void start_track(const TrackBudget& budget);
  /// Adds `duration` from `start` to the counters and the timeline, split as `state` says.
  void record(Seconds start, Seconds duration);
  /// Charges a task with a share of the stalls in `duration`.
  void blame(TaskId task, Seconds duration, double share);
  /// Gives a task's stalls by the first channel of their root. It adds `uncounted`, the stalled time of the
  /// step under way, to the present root.
  std::vector<ChannelTime> roots_of(TaskId task, Seconds uncounted) const;
  /// Counts the busy time of bytes that no step has moved, or with a negative volume takes some back.
  void count_unmetered(Volume volume);
  /// Ends the open span of its timeline.
  void close_span();
  /// Adds the wire's counters to `totals`, and gives its timeline if it has one. For each of the wire's
  /// bundles in turn, `own_roots` has the number of the bundle that it blames within each of `roots`.
  std::optional<Drawing> hand_over(std::vector<std::size_t> own_roots, LinkTotals& totals);

  /// These are the first channels of its bundles, which are all equally wide.
  std::vector<ChannelId> channels;
  const Bundles& bundles;
  const Channel& channel;
  std::deque<Port> ports;
  /// This is the opposite direction, if the two share a duplex limit.
  Wire* opposite = nullptr;

  Rate capacity;
  /// Each virtual channel has a credit window of this size.
  Volume window;
  Seconds round_trip;
  /// One sub-link takes this long for a byte of payload.
  Seconds byte_time;
  double sub_links = 1;

  Component* component = nullptr;
  std::size_t users = 0;
  WireState state;
  ChannelUse use;
  /// These wires have been the roots of this wire's stalls.
  std::vector<const Wire*> roots;

 private:
  /// Gives the share of the sub-links that work. Counters describe the mean sub-link, and those that are down
  /// do nothing.
  double working_share() const { return sub_links / static_cast<double>(channel.count * width()); }
  std::size_t width() const { return channels.size() * bundles.width_of(channels.front()); }
  /// Calls `visit` for each root of the stalls in a duration, with its position in `roots` and its part of
  /// the stalled time.
  template <class Visit>
  void for_each_root(Seconds duration, Visit visit);
  Bytes per_sub_link(Volume volume) const;

  /// A sub-link's buffer holds from `full_packet_` to `most_held_` wire bytes. Each byte of payload on the
  /// whole wire makes `wire_bytes_` of those.
  Bytes full_packet_;
  Bytes most_held_;
  double wire_bytes_ = 1;
  /// These are stalled times, by task and by position in `roots`. The spans name their roots by that position
  /// too.
  boost::container::flat_map<std::pair<TaskId, std::size_t>, Seconds> blames_;
  std::optional<SpanTrack> track_;
  Span span_{.merged = 0};
  /// The track has had no span yet to which this busy time could be added.
  Seconds undrawn_;
};

}  // namespace icsim::rate
