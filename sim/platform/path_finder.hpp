#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// A route lists every one of its paths if they are this few, or fewer than twice its hops. A grid has far
/// more paths than hops, and its route then lists only as many as it takes to use every next hop of every
/// device.
inline constexpr std::size_t max_paths = 64;

/// The devices that a path may pass, besides switches and GPUs that forward.
struct Transit {
  bool nics = false;
  bool cpus = false;
  /// Any device of any node.
  bool all = false;
};

/// Finds the shortest paths between two devices over links that work. It searches from both ends and keeps
/// its tables between searches, so its cost follows the distance and not the size of the platform, as that
/// of a library's search would.
class PathFinder {
 public:
  explicit PathFinder(const Platform& platform);
  /// It searches one device of each class of like switches, and one channel of each bundle.
  PathFinder(const Platform& platform, const Bundles& bundles);

  struct Query {
    DeviceId from = 0;
    DeviceId to = 0;
    Transit transit;
    /// The type of the first link; any if empty.
    std::string_view exit_type;
    /// A switch that hashes draws a way for each queue pair of the two devices.
    std::size_t queue_pair = 0;
  };
  std::vector<Hops> find(const Query& query);
  /// Says whether the last search, which found no path, might have found one through CPUs.
  bool was_stopped_by_cpu() const;
  /// Gives the number of choices that switches have made by their hash so far.
  std::size_t draws() const { return draws_; }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  /// An entry of a device's list of channels, which all point from `from` towards `to`.
  struct Edge {
    ChannelId channel;
    std::uint32_t next;
  };
  struct Mark {
    std::uint32_t search = 0;
    /// From each end.
    std::array<std::uint32_t, 2> depth{none, none};
    /// The channels that come from the start, and those that lead to the end.
    std::array<std::uint32_t, 2> edges{none, none};
    std::uint64_t paths = 0;
    /// Its next hops are these entries of `ways_`.
    std::uint32_t first_way = 0;
    std::uint32_t end_of_ways = 0;
  };
  /// A channel as the search reads it. Those of one device lie together, which keeps a search in the cache.
  struct Arc {
    std::uint32_t channel = 0;
    std::uint32_t to = 0;
    /// This is the node of the device that it leads to, or none if that forwards for any node.
    std::uint32_t node = none;
  };
  struct Vertex {
    std::uint32_t first_arc = 0;
    std::uint32_t node = 0;
    DeviceKind kind = DeviceKind::gpu;
    bool forwards = false;
  };

  Mark& mark(DeviceId id);
  void add_edge(DeviceId id, std::size_t side, ChannelId channel);
  bool may_pass(DeviceId id) const;
  bool may_take(ChannelId id, DeviceId sender) const;
  void expand(std::size_t side);
  void connect_start(std::vector<DeviceId> level);
  std::vector<ChannelId> ways_on(DeviceId id);
  std::uint64_t count_paths(DeviceId id);
  Hops path_number(std::uint64_t index);
  std::vector<Hops> covering_paths();
  DeviceId end_of(ChannelId id) const { return bundles_.first_like(platform_.channel(id).to); }
  std::span<const Arc> arcs_from(DeviceId id) const {
    return {arcs_.data() + vertices_[id].first_arc, arcs_.data() + vertices_[id + 1].first_arc};
  }

  const Platform& platform_;
  const Bundles& bundles_;
  /// These are by device, and one more ends the last device's arcs.
  std::vector<Vertex> vertices_;
  std::vector<Arc> arcs_;
  Query query_;
  std::uint32_t search_ = 0;
  std::size_t draws_ = 0;
  std::vector<Mark> marks_;
  std::vector<Edge> edges_;
  std::array<std::vector<DeviceId>, 2> frontiers_;
  /// This says for each end whether its search came to a CPU that it could not pass.
  std::array<bool, 2> has_met_cpu_{};
  std::vector<DeviceId> expanding_;
  std::vector<DeviceId> met_;
  std::vector<ChannelId> ways_;
};

}  // namespace icsim
