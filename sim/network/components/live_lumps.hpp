// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/live_packets.hpp"
#include "icsim/network/components/lumps.hpp"
#include "icsim/network/rate/rate_network.hpp"

namespace icsim::components {

/// Moves lumped batches (see Lumps) as rates. They run *live*, which means in step with the run's clock
/// instead of being solved ahead.
class LiveLumps {
 public:
  explicit LiveLumps(RunContext& context);

  /// The batch's cells must not have split since it was lumped, and must hold no single streams.
  void add(const Pending& pending);
  /// Cuts every stream short at what has arrived, and puts the rest in `into`.
  void recall(Remainders& into);
  void follow_health() { rates_.follow_health(); }
  Drawings hand_over();
  std::int64_t rate_steps() const { return rates_.steps(); }

 private:
  /// A lump is a class of like streams that is on its way as one wide stream.
  struct Lump {
    std::shared_ptr<Flight> flight;
    std::shared_ptr<const Lumps::Class> streams;
    /// The lump holds these cells until it leaves the links.
    std::shared_ptr<const Partition::Cells> cells;
    double packet_hops = 0;
    bool is_delivered = false;
    bool has_left = false;
  };

  void deliver(Delivery delivery);
  void leave(std::size_t tag);
  void free_cells(Lump& lump);

  RunContext& context_;
  rate::RateNetwork rates_;
  std::unordered_map<std::size_t, Lump> lumps_;
  /// The rate network points into these plans. The routes of their classes are kept so that a stall on a
  /// class of links can be traced to the single link that caused it.
  std::vector<std::pair<std::shared_ptr<const std::vector<rate::FlowPlan>>, LikeRoutes>> plans_;
  std::size_t tags_ = 0;
};

}  // namespace icsim::components
