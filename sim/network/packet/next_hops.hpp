// This header is internal: it may change in any release.
#pragma once

#include <functional>
#include <vector>

#include "icsim/network/legs.hpp"
#include "icsim/network/packet/ports.hpp"

namespace icsim::packet {

/// Gives the stages of a packet that takes these single channels.
std::vector<Stage> lay_stages(HopSpan hops, Ports& ports);

/// NextHops models how switches spread a leg's packets over bundles, which are sets of like next hops. Each
/// switch splits what it gets over its next hops, in the order of their channels. Each packet has a 64-bit
/// number, its *dial*, which says in which part it falls. With four equal next hops, for example, the first
/// quarter of the dials takes the first. A switch's next hops are looked up when the first packet reaches it,
/// so a message pays only for the ways that it takes.
///
/// On a route that adapts, a packet's way is not known when it sets out. Each switch chooses when the packet
/// is sent to it, and one with `multipath: adaptive` takes the next hop for which the least data waits.
/// Packets that arrive out of order cost nothing.
class NextHops {
 public:
  /// This is one path of bundles, with its share of the leg's packets.
  struct Path {
    Hops hops;
    double share = 0;
  };

  NextHops(const Platform& platform, const Bundles& bundles, Ports& ports, std::vector<Path> paths,
           bool adapts);

  const Stage* first_stage(std::uint64_t dial) { return adapts_ ? &start_.step[1] : stages_for(dial).data(); }

  /// Gives the stages of the packet with this dial. A dial is read as a fraction of 2^64.
  const std::vector<Stage>& stages_for(std::uint64_t dial);
  /// Calls `visit` with the port of each channel of every hop of every path, and with that port's share of
  /// the packets. Where switches adapt, the shares are those measured in the Skipper's present window.
  void for_each_port(const std::function<void(Port&, double share)>& visit) const;

 private:
  /// A fork stands for the packets that have come over the same channels so far. The forks form a tree.
  struct Fork {
    Hop hop;
    /// The dials of those packets, as fractions of 2^64, lie from `first` up to `end`.
    double first = 0;
    double end = 0;
    /// For each path, this holds the share of the leg's packets that follow it and come this way.
    std::vector<double> shares;
    std::vector<Fork> next;
    /// Only a fork on the last hop has stages, which cover the whole way to it.
    std::vector<Stage> stages;
    /// On a route that adapts, these are the stage that leads here and then the fork's own stage.
    std::array<Stage, 2> step{};
    /// The fork has chosen a next hop `choices` times. `taken` packets have taken it in the window that began
    /// at `window_start`.
    std::size_t choices = 0;
    double taken = 0;
    Picoseconds window_start;
  };

  void branch(Fork& fork, std::size_t position) const;
  /// Gives a fork its own stage, which leaves the next one open unless it is the last.
  void open(Fork& fork, std::size_t position);
  Fork& choose(Fork& fork, std::size_t position, Picoseconds now);
  void visit_taken(const Fork& fork, double share,
                   const std::function<void(Port&, double share)>& visit) const;

  const Platform& platform_;
  const Bundles& bundles_;
  Ports& ports_;
  std::vector<Path> paths_;
  Fork start_;
  Hops taken_;
  bool adapts_;
};

}  // namespace icsim::packet
