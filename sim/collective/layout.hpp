#pragma once

#include "icsim/collective/schedule.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// A Reach describes one kind of hop of a ring, either inside an island or between islands. `alpha` is the
/// hop's latency plus its software overhead.
struct Reach {
  Seconds alpha;
  /// Each rank or island sends and receives at this rate when all rings run at once.
  Rate rate;
};

/// A layout says how a group of GPUs lies on the hardware, and is all that an algorithm knows of that
/// hardware. An *island* is the set of ranks that share an NVLink domain. A *rail* joins the ranks at the
/// same position in each island.
struct Layout {
  /// This lists all ranks in order, from 0.
  Ranks ranks;
  /// Each island lists its ranks in an order that follows its links.
  std::vector<Ranks> islands;
  /// This gives the island of each rank.
  std::vector<std::size_t> island_of;
  /// This is true if every island has a switch that can merge and multicast for it.
  bool islands_reduce = false;
  /// Each ring is an order of all ranks that follows real links. The rings share as few links as they can.
  std::vector<Ranks> rings;
  /// This holds the sides of the torus if the group is a whole one, and is otherwise empty. The first
  /// dimension runs fastest.
  std::vector<std::size_t> torus_shape;
  /// These are the latency, with software overhead, and the rate of the route from the first rank to the
  /// last.
  Seconds alpha;
  Rate rate{1};
  /// These describe a hop inside an island and a hop to the next island. They are zero where there is no such
  /// hop.
  Reach local;
  Reach network;
  bool has_nvlink = false;

  /// Where a domain has two levels of switches, no one switch reduces for all of it. This is then the layout
  /// whose islands are the GPUs under each first-level switch.
  std::shared_ptr<const Layout> by_switch;
  /// The switches that reach all of an island merge at this rate. It is zero if there are none.
  Rate merging;

  std::size_t smallest_island() const;
  const Layout& for_reduction() const { return by_switch ? *by_switch : *this; }
};

/// Lays a group of GPUs out. `router` must be the platform's. Unless `island_size` is 0, each run of that
/// many consecutive ranks forms an island.
Layout lay_out(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
               std::size_t island_size);
/// Gives the layout as NCCL's search finds it. That takes the routes of the path policy, and follows the PCIe
/// tree where there is no NVLink.
Layout lay_out_for_nccl(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
                        std::size_t island_size, const PathPolicy& path);

}  // namespace icsim
