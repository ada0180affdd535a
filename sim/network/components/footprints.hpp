// This header is internal: it may change in any release.
#pragma once

#include <unordered_map>

#include "icsim/network/network.hpp"

namespace icsim::components {

/// A stream and the time at which it starts.
struct TimedStream {
  Stream stream;
  Seconds start;
};

/// Whatever two streams can compete for: a channel, by its own number, or past the channels a switch's pool.
using Resource = std::size_t;

/// What a route touches, and what that means for the way in which its streams can be moved.
struct Footprint {
  struct Crossing {
    ChannelId channel = 0;
    /// This is its first place on any path, and the share of the bytes that cross it.
    std::uint32_t position = 0;
    float share = 0;
  };
  std::vector<Crossing> crossings;
  /// The channels, the other direction of any with a duplex limit, and pools.
  std::vector<Resource> resources;
  /// The hops of all its paths together.
  std::size_t hops = 0;
  /// A byte takes this many hops of packets.
  double packet_hops = 0;
  /// Says why rates do not agree with packets on this route. It is empty if they do.
  std::string_view obstacle;
  /// Rates blur what happens within this time: the sum over a path's buffers of the geometric mean of the
  /// credit round trip and the time that the buffer takes to fill.
  Seconds blur;
  /// After a stream has arrived, its credits still hold up the next for this long.
  Seconds credit_tail;
  /// These are the places where a convoy of packets can form, because a ganged link or a NIC feeds a link
  /// that is no wider: the channels before, at and after.
  std::vector<std::array<ChannelId, 3>> narrowings;
};

/// Works out the footprints of routes, and keeps them.
class Footprints {
 public:
  explicit Footprints(const Platform& platform) : platform_(platform) {}

  const Footprint& of(const Route& route);
  std::size_t resource_count() const { return platform_.channels().size() + platform_.devices().size(); }
  /// Channels have the same kind if no network could tell them apart but by their place.
  std::uint32_t kind_of(ChannelId id);
  void link_changed(std::size_t link);
  const Platform& platform() const { return platform_; }

  /// Groups streams that are joined by shared resources, and gives each group's positions in order.
  std::vector<std::vector<std::size_t>> components_of(std::span<const TimedStream> streams);
  /// Gives the time that the streams need of their busiest channel, or of their slowest sender.
  Seconds least_duration(std::span<const TimedStream> streams);

 private:
  const Platform& platform_;
  std::unordered_map<const Route*, Footprint> footprints_;
  std::unordered_map<std::string, std::uint32_t> kinds_;
  /// By channel; 0 stands for not known yet.
  std::vector<std::uint32_t> kind_of_;
  /// By resource, and all zero between calls.
  std::vector<std::size_t> first_users_;
  std::vector<double> loads_;
};

/// Appends the bytes of some values to a key.
template <class... Values>
void append_bytes(std::string& key, const Values&... values) {
  (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

/// Gives all that a network reads of a channel and its ends, and no name.
std::string describe_channel(const Platform& platform, ChannelId id);

}  // namespace icsim::components
