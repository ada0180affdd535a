// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "icsim/network/network.hpp"
#include "icsim/platform/likeness.hpp"

namespace icsim::components {

/// A stream and the time at which it starts.
struct TimedStream {
  Stream stream;
  Seconds start;
};

/// Whatever two streams can compete for: a bundle, by its first channel, or past the channels a switch's
/// pool.
using Resource = std::size_t;

/// What a route touches, and what that means for the way in which its streams can be moved. A large run has
/// millions, so the numbers of channels and resources take 32 bits here.
struct Footprint {
  struct Crossing {
    std::uint32_t channel = 0;
    /// A byte has made this many hops when it first gets there.
    std::uint32_t position = 0;
    /// This share of the bytes crosses each channel of its bundle.
    float share = 0;
  };
  std::vector<Crossing> crossings;
  /// The channels, the other direction of any with a duplex limit, and pools.
  std::vector<std::uint32_t> resources;
  /// The hops of all its paths together.
  std::size_t hops = 0;
  /// Its packets can cross this many channels.
  std::size_t channels = 0;
  /// It merges or multicasts, so that its branches wait for each other.
  bool is_tree = false;
  /// A byte takes this many hops of packets.
  double packet_hops = 0;
  /// This is its largest packet's payload, and the longest that one of its sub-links takes over a packet.
  Bytes packet;
  Seconds packet_time;
  /// Says why rates do not agree with packets on this route. It is empty if they do.
  std::string_view obstacle;
  /// Rates blur what happens within this time: the sum over a path's buffers of the geometric mean of the
  /// credit round trip and the time that the buffer takes to fill.
  Seconds blur;
  /// After a stream has arrived, its credits still hold up the next for this long.
  Seconds credit_tail;
  /// These are the places where a convoy of packets can form, because a ganged link or a NIC feeds a link
  /// that is no wider: the channels before, at and after.
  std::vector<std::array<std::uint32_t, 3>> narrowings;
};

inline std::uint32_t narrow(Resource resource) { return static_cast<std::uint32_t>(resource); }

/// Works out the footprints of routes, and keeps them.
class Footprints {
 public:
  Footprints(const Platform& platform, const Bundles& bundles)
      : platform_(platform), bundles_(bundles), places_(resource_count()) {}

  const Footprint& of(const Route& route) {
    const bool is_known =
        route.place_hint < footprints_.size() && footprints_[route.place_hint].first == &route;
    return is_known ? footprints_[route.place_hint].second : add(route);
  }
  static std::size_t resource_count(const Platform& platform) {
    return platform.channels().size() + platform.devices().size();
  }
  std::size_t resource_count() const { return resource_count(platform_); }
  /// Channels have the same kind if no network could tell them apart but by their place.
  Colour kind_of(ChannelId id);
  void link_changed(std::size_t link);
  const Platform& platform() const { return platform_; }
  const Bundles& bundles() const { return bundles_; }
  /// Says whether some route so far stands for several, which packets cannot follow.
  bool has_copies() const { return has_copies_; }

  /// The places of some resources in a list. Only one may exist at a time, since all share one table.
  class Numbering {
   public:
    Numbering(std::vector<std::uint32_t>& table, std::span<const Resource> resources);
    Numbering(const Numbering&) = delete;
    Numbering& operator=(const Numbering&) = delete;
    ~Numbering();

    bool has(Resource resource) const { return table_[resource] > 0; }
    std::uint32_t of(Resource resource) const { return table_[resource] - 1; }

   private:
    std::vector<std::uint32_t>& table_;
    std::span<const Resource> resources_;
  };

  Numbering number(std::span<const Resource> resources) { return {places_, resources}; }
  /// Gives each resource of the streams once, in order.
  std::vector<Resource> resources_of(std::span<const TimedStream> streams);
  /// Gives the number of single channels that the streams can cross.
  std::size_t count_channels(std::span<const TimedStream> streams);
  /// Groups streams that are joined by shared resources, and gives each group's positions in order.
  std::vector<std::vector<std::size_t>> components_of(std::span<const TimedStream> streams);
  /// Calls `visit` with each bundle that the streams cross, and the sum on each of its channels of what
  /// `amount_of` gives for a stream.
  template <class AmountOf, class Visit>
  void for_each_load(std::span<const TimedStream> streams, AmountOf amount_of, Visit visit) {
    loads_.resize(platform_.channels().size());
    for (const auto& [stream, start] : streams) {
      for (const Footprint::Crossing& crossing : of(*stream.route).crossings)
        loads_[crossing.channel] += amount_of(stream) * crossing.share;
    }
    for (const auto& [stream, start] : streams) {
      for (const Footprint::Crossing& crossing : of(*stream.route).crossings) {
        if (const double load = std::exchange(loads_[crossing.channel], 0); load > 0)
          visit(crossing.channel, load);
      }
    }
  }
  /// Gives the time that the streams need of their busiest channel, or of their slowest sender.
  Seconds least_duration(std::span<const TimedStream> streams);

 private:
  const Footprint& add(const Route& route);

  const Platform& platform_;
  const Bundles& bundles_;
  std::deque<std::pair<const Route*, Footprint>> footprints_;
  bool has_copies_ = false;
  /// By channel; 0 stands for not known yet.
  std::vector<Colour> kind_of_;
  /// By resource, and all zero between calls.
  std::vector<std::uint32_t> places_;
  std::vector<double> loads_;
};

/// Appends the bytes of some values to a key.
template <class... Values>
void append_bytes(std::string& key, const Values&... values) {
  std::array<char, (sizeof values + ...)> bytes{};
  char* end = bytes.data();
  ((end = std::copy_n(reinterpret_cast<const char*>(&values), sizeof values, end)), ...);
  key.append(bytes.data(), bytes.size());
}

}  // namespace icsim::components
