// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include "icsim/network/link_totals.hpp"
#include "icsim/network/rate/volume.hpp"

namespace icsim::rate {

class Component;
struct Wire;

/// One virtual channel of a wire: the sender's arbiter, and the receive buffer that its credit stands for.
struct Port {
  Wire* wire = nullptr;
  /// The buffer lets it send this fast. Each solution starts from the one before.
  Rate allowance = unlimited;
  /// Its place in the graph that is being built.
  std::uint32_t node = UINT32_MAX;
};

/// What a wire does during one step. The two shares are of the time of its mean sub-link.
struct WireState {
  double busy = 0;
  double stalled = 0;
  /// The part of `stalled` that its own buffer is too small for, and the root of the rest.
  double stalled_by_buffer = 0;
  const Wire* root = nullptr;
  Volume buffered;
  Volume in_flight;
  std::size_t task = no_index;
};

/// One bundle as rates see it, or a class of like bundles, which act as one wide channel. Its figures are
/// payload, summed over all working sub-links, and it keeps its own counters.
struct Wire {
  Wire(const Platform& platform, const Bundles& of_routes, std::vector<ChannelId> members);
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  /// Reads the channel's health again.
  void follow_health();
  /// Counts `duration` from `start`, spent as `state` says.
  void record(Seconds start, Seconds duration, LinkTotals& totals);
  /// Counts the busy time of bytes that no step has moved, or with a negative volume takes some back.
  void count_unmetered(Volume volume);
  /// Ends the open span of its timeline.
  void close_span(LinkTotals& totals);
  /// Hands its counters over, and starts them afresh. The stalls that other wires caused stay in `blames`.
  void hand_over(LinkTotals& totals);

  /// These are the first channels of its bundles, which are all equally wide.
  std::vector<ChannelId> channels;
  const Bundles& bundles;
  const Channel& channel;
  std::deque<Port> ports;
  /// The other direction, if the two share a limit.
  Wire* opposite = nullptr;

  Rate capacity;
  /// Of each virtual channel.
  Volume window;
  Seconds round_trip;
  /// One sub-link takes this long for a byte of payload.
  Seconds byte_time;
  double sub_links = 1;

  Component* component = nullptr;
  std::size_t users = 0;
  WireState state;
  ChannelUse use;
  std::vector<std::pair<const Wire*, Seconds>> blames;
  /// All the stalled time so far, which handing over does not reset.
  Seconds stalled;
  const Wire* last_root = nullptr;

 private:
  /// Counters are of the mean sub-link, and those that are down do nothing.
  double working_share() const { return sub_links / static_cast<double>(channel.count * width()); }
  std::size_t width() const { return channels.size() * bundles.width_of(channels.front()); }
  void blame(const Wire* root, Seconds time);
  Bytes per_sub_link(Volume volume) const;

  /// A sub-link's buffer holds from one packet to this much, in wire bytes, of which each byte of payload on
  /// the whole wire makes that many.
  Bytes full_packet_;
  Bytes most_held_;
  double wire_bytes_ = 1;
  Span span_{.merged = 0};
};

}  // namespace icsim::rate
