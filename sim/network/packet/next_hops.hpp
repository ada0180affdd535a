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
class NextHops {
 public:
  /// A path of bundles, and its share of the leg's packets.
  struct Path {
    Hops hops;
    double share = 0;
  };

  NextHops(const Platform& platform, const Bundles& bundles, Ports& ports, std::vector<Path> paths);

  /// A dial counts out of 2^64.
  const std::vector<Stage>& stages_for(std::uint64_t dial);
  /// Calls `visit` for every hop of every path with the port of each of its channels, and that port's share.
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
  };

  void branch(Fork& fork, std::size_t position) const;

  const Platform& platform_;
  const Bundles& bundles_;
  Ports& ports_;
  std::vector<Path> paths_;
  Fork start_;
  Hops taken_;
};

}  // namespace icsim::packet
