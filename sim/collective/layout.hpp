#pragma once

#include "icsim/collective/schedule.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// One kind of hop of a ring.
struct Reach {
  Seconds alpha;
  /// With all rings at once, into and out of each rank or island.
  Rate rate;
};

/// How a group of GPUs lies on the hardware, which is all that an algorithm knows of it.
struct Layout {
  /// 0, 1, 2, ...
  Ranks ranks;
  /// The ranks of each NVLink domain, in an order that follows its links.
  std::vector<Ranks> islands;
  /// By rank.
  std::vector<std::size_t> island_of;
  /// Whether every island has a switch that can merge and multicast for it.
  bool islands_reduce = false;
  /// Orders of all ranks that follow real links, and share as few as they can.
  std::vector<Ranks> rings;
  /// If the group is a whole torus; the first dimension runs fastest.
  std::vector<std::size_t> torus_shape;
  /// From the first rank to the last.
  Seconds alpha;
  Rate rate{1};
  /// Inside an island and from it to the next; zero where there is no such hop.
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

/// `router` is the platform's. `island_size`, unless 0, makes islands of that many ranks in a row.
Layout lay_out(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
               std::size_t island_size);
/// Gives the layout as NCCL's search finds it. That takes the routes of the path policy, and follows the PCIe
/// tree where there is no NVLink.
Layout lay_out_for_nccl(const Platform& platform, Router& router, const std::vector<DeviceId>& gpus,
                        std::size_t island_size, const PathPolicy& path);

}  // namespace icsim
