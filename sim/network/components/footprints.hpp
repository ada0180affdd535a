// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "icsim/network/network.hpp"
#include "icsim/platform/likeness.hpp"

namespace icsim::components {

struct TimedStream {
  Stream stream;
  Seconds start;
};

/// A resource is anything that two streams can compete for. A number below the count of channels is a bundle,
/// named by its first channel. The numbers after those are the switches' buffer pools.
using Resource = std::size_t;

/// A footprint lists what a route touches, and what that means for the way in which its streams can be moved.
/// A large run has millions of footprints, so the numbers of channels and resources take 32 bits here.
struct Footprint {
  struct Crossing {
    std::uint32_t channel = 0;
    /// A byte has made this many hops when it first reaches the channel.
    std::uint32_t position = 0;
    /// This share of the bytes crosses each channel of its bundle.
    float share = 0;
  };
  std::vector<Crossing> crossings;
  /// These are the route's channels, the opposite direction of any that has a duplex limit, and the buffer
  /// pools.
  std::vector<std::uint32_t> resources;
  /// This counts the hops of all the route's paths together.
  std::size_t hops = 0;
  /// The route's packets can cross this many single channels.
  std::size_t channels = 0;
  /// The route merges or multicasts, so its branches wait for each other.
  bool is_tree = false;
  /// Each byte of payload costs this many packet hops.
  double packet_hops = 0;
  /// These are the payload of the route's largest packet, and the longest time that any of its sub-links
  /// takes to send a packet.
  Bytes packet;
  Seconds packet_time;
  /// An *obstacle* is a reason why rates do not agree with packets on this route. It is empty if they do
  /// agree.
  std::string_view obstacle;
  /// The *blur* is the time within which rates cannot resolve what happens. It is the sum, over a path's
  /// buffers, of the geometric mean of the credit round trip and the time that the buffer takes to fill.
  Seconds blur;
  /// After a stream has arrived, its outstanding credits can hold up the next stream for this long.
  Seconds credit_tail;
  /// A *narrowing* is a place where a convoy of packets can form, because a ganged link or a NIC feeds a link
  /// that is no wider. Each entry has the channels before, at and after that place.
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

  /// A Numbering maps each resource of a list to its position there. Only one may exist at a time, since all
  /// share one table.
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
  /// Calls `visit` with each bundle that the streams cross, and with the load on each of its channels. The
  /// load is the sum of `amount_of` over the streams, each weighted by the share of its bytes that the
  /// channel carries.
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
  /// Gives a lower bound on the streams' duration: the time that their busiest channel or their slowest
  /// capped sender needs.
  Seconds least_duration(std::span<const TimedStream> streams);

 private:
  const Footprint& add(const Route& route);

  const Platform& platform_;
  const Bundles& bundles_;
  std::deque<std::pair<const Route*, Footprint>> footprints_;
  bool has_copies_ = false;
  /// This caches the kind of each channel. Zero means that it is not known yet.
  std::vector<Colour> kind_of_;
  /// These scratch tables have an entry for each resource, and are all zero between calls.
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
