#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// A route lists every one of its paths if they are this few, or fewer than twice its hops. A grid has far
/// more paths than hops, and its route then lists only as many as it takes to use every next hop of every
/// device.
inline constexpr std::size_t max_paths = 64;

/// Transit says which devices a path may pass, besides switches and GPUs that forward.
struct Transit {
  bool nics = false;
  bool cpus = false;
  /// The path may pass any device of any node.
  bool all = false;
};

/// A PathFinder finds the shortest paths between two devices over links that work. It searches breadth first
/// from both ends and keeps its tables between searches. Its cost therefore grows with the distance, whereas
/// that of a library's search would grow with the size of the platform.
class PathFinder {
 public:
  explicit PathFinder(const Platform& platform);
  /// Makes a finder that searches only one device of each class of like switches, and one channel of each
  /// bundle.
  PathFinder(const Platform& platform, const Bundles& bundles);

  struct Query {
    DeviceId from = 0;
    DeviceId to = 0;
    Transit transit;
    /// The first link must be of this type. If it is empty, any type will do.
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
  /// An Edge is an entry in a device's linked list of channels. All of them point from the query's `from`
  /// towards its `to`.
  struct Edge {
    ChannelId channel;
    std::uint32_t next;
  };
  struct Mark {
    std::uint32_t search = 0;
    /// The device is this many hops from the start, and this many from the end.
    std::array<std::uint32_t, 2> depth{none, none};
    /// These are the heads of two lists: the channels that come from the start, and those that lead to the
    /// end.
    std::array<std::uint32_t, 2> edges{none, none};
    std::uint64_t paths = 0;
    /// The device's next hops are this range of `ways_`.
    std::uint32_t first_way = 0;
    std::uint32_t end_of_ways = 0;
  };
  /// An Arc holds what the search reads of a channel. The arcs of one device lie together, which keeps a
  /// search in the cache.
  struct Arc {
    std::uint32_t channel = 0;
    std::uint32_t to = 0;
    /// This is the node of the device that the arc leads to, or `none` if that device forwards for any node.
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
  /// There is one vertex for each device, and one more that marks the end of the last device's arcs.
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
