// This header is internal: it may change in any release.
#pragma once

#include <functional>
#include <vector>

#include "icsim/network/legs.hpp"
#include "icsim/network/packet/ports.hpp"

namespace icsim::packet {

/// Gives the stages of a packet that takes these single channels.
std::vector<Stage> lay_stages(HopSpan hops, Ports& ports);

/// Takes the packets of a leg that crosses bundles from switch to switch. Each switch splits what it gets
/// over its next hops, in the order of their channels, and a packet's *dial* says in which part it falls. A
/// switch's next hops are looked up when the first packet reaches it, so a message pays only for the ways
/// that it takes.
///
/// On a route that adapts, a packet's way is not known when it sets out. Each switch chooses when the packet
/// is sent to it, and one with `multipath: adaptive` takes the next hop for which the least data waits.
class NextHops {
 public:
  /// A path of bundles, and its share of the leg's packets.
  struct Path {
    Hops hops;
    double share = 0;
  };

  NextHops(const Platform& platform, const Bundles& bundles, Ports& ports, std::vector<Path> paths,
           bool adapts);

  const Stage* first_stage(std::uint64_t dial) { return adapts_ ? &start_.step[1] : stages_for(dial).data(); }

  /// A dial counts out of 2^64.
  const std::vector<Stage>& stages_for(std::uint64_t dial);
  /// Calls `visit` for every hop of every path with the port of each of its channels, and that port's share.
  /// Where switches adapt, the shares are those of the present window.
  void for_each_port(const std::function<void(Port&, double share)>& visit) const;

 private:
  /// The packets that have come over the same channels.
  struct Fork {
    Hop hop;
    /// Their dials, as shares of 2^64, lie from `first` up to `end`.
    double first = 0;
    double end = 0;
    /// This is by path: its share of the leg's packets that come this way.
    std::vector<double> shares;
    std::vector<Fork> next;
    /// Only the last hop has these.
    std::vector<Stage> stages;
    /// On a route that adapts, these are the stage before, which leads here, and then its own.
    std::array<Stage, 2> step{};
    /// It has chosen so many next hops, and so many packets have taken it in the window that began then.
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
