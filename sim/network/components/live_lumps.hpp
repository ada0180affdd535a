// This header is internal: it may change in any release.
#pragma once

#include "icsim/network/components/live_packets.hpp"
#include "icsim/network/components/lumps.hpp"
#include "icsim/network/rate/rate_network.hpp"

namespace icsim::components {

/// Moves lumped batches as rates, as the run goes.
class LiveLumps {
 public:
  explicit LiveLumps(RunContext& context);

  /// The batch's cells must not have split since it was lumped, and must hold no single streams.
  void add(const Pending& pending);
  /// Cuts every stream short at what has arrived.
  void recall(Remainders& into);
  void follow_health() { rates_.follow_health(); }
  Drawings hand_over();
  std::int64_t rate_steps() const { return rates_.steps(); }

 private:
  /// A class of like streams on its way.
  struct Lump {
    std::shared_ptr<Flight> flight;
    std::shared_ptr<const Lumps::Class> streams;
    /// It holds these until it leaves the links.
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
  /// The rate network points into these plans. The routes of their classes say which link of a wire stalled
  /// which.
  std::vector<std::pair<std::shared_ptr<const std::vector<rate::FlowPlan>>, LikeRoutes>> plans_;
  std::size_t tags_ = 0;
};

}  // namespace icsim::components
