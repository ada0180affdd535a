#pragma once

#include <vector>

#include "icsim/platform/bundles.hpp"

namespace icsim {

/// A Joint says how a hop follows the one before it. A plain path has only `continues` after its first hop. A
/// tree is a series of tiers of branches, in which every branch of a tier feeds every branch of the next.
/// With `next_tier_from_memory`, the data is stored in a device's memory between the two tiers.
enum class Joint : std::uint8_t { continues, another_branch, next_tier, next_tier_from_memory };

struct Hop {
  ChannelId channel = 0;
  std::uint32_t virtual_channel = 0;
  Joint joint = Joint::continues;
};
using Hops = std::vector<Hop>;

struct Path {
  /// A branch that ends the path ends with the receiver's drain, if it has one.
  Hops hops;
  /// This share of a message takes the path.
  double share = 1;
  /// This is the latency of the path's wires and of the devices between them.
  Seconds latency;
};

/// A Route holds the equally short ways that a message is spread over. Each hop of a path stands for its
/// whole bundle (see platform/bundles.hpp). A path therefore says which next hops each switch on it takes,
/// and a route has several paths only where its ways differ.
struct Route {
  std::vector<Path> paths;
  /// This is the latency of the slowest path.
  Seconds latency;
  Seconds software_overhead;
  /// All paths together carry this payload rate, given ample buffers and no other traffic.
  Rate rate;
  /// If this is true, packets take the paths at random, and not in turn.
  bool sprays = false;
  /// This part of the software overhead goes into starting the transfer at the first NIC.
  Seconds control;
  const Bundles* bundles = &no_bundles();
  /// The route stands for this many like routes. Its rate and the bytes of its streams are those of them all.
  double copies = 1;
  /// A table of facts about routes notes the route's place here, and checks it before use. On a million
  /// routes, looking each up by its address would take a fifth of a run.
  mutable std::size_t place_hint = 0;
  /// Some switch on the route sends each packet the least loaded way.
  bool adapts = false;

  /// Gives the number of channels that share a hop's data evenly.
  double width_of(const Hop& hop) const { return static_cast<double>(bundles->width_of(hop.channel)); }
};

/// Makes a route of paths, and gives each path a share in proportion to what it can carry. The rates of all
/// ways rise together, and each stops rising when one of its channels is full (max-min fairness).
Route make_route(const Platform& platform, std::vector<Hops> paths);
Route make_route(const Platform& platform, std::vector<Hops> paths, const Bundles& bundles);

/// Gives each hop a virtual channel. The choice avoids deadlock on any graph, if the links have enough
/// virtual channels.
void assign_virtual_channels(const Platform& platform, Hops& hops);

/// Gives the time from a packet's arrival at the sender of `hop` until it can leave on that hop.
Seconds crossing_time(const Platform& platform, const Hop& hop);

/// Deals `units` in proportion to the `share` of each item. `salt` moves the remainder around, so that many
/// small messages load all items alike.
template <class Item>
void deal(const std::vector<Item>& items, std::int64_t units, std::size_t salt,
          std::vector<std::int64_t>& dealt) {
  // Multiples of the golden ratio fill the unit interval most evenly.
  const double offset =
      items.size() > 1 ? std::fmod(0.5 + static_cast<double>(salt) * 1.618033988749895, 1.0) : 0;
  dealt.clear();
  std::int64_t so_far = 0;
  double share = 0;
  for (const Item& item : items) {
    share += item.share;
    const auto up_to_here =
        std::min(units, static_cast<std::int64_t>(static_cast<double>(units) * share + offset));
    dealt.push_back(up_to_here - so_far);
    so_far = up_to_here;
  }
  dealt.back() += units - so_far;
}

}  // namespace icsim
