#pragma once

#include "icsim/collective/layout.hpp"

namespace icsim {

/// A request holds what an algorithm plans for. The collective and the layout must outlast the schedule.
struct Request {
  const Collective& collective;
  const Layout& layout;

  Op op() const { return collective.op; }
  std::size_t ranks() const { return layout.ranks.size(); }
  Piece whole() const { return {{}, collective.size}; }
  /// Gives the data that one rank has for another in an all-to-all or a send.
  Piece block(std::size_t from, std::size_t to) const;
  std::size_t channels() const {
    return collective.channels == 0 ? layout.rings.size() : collective.channels.value_or(1);
  }
  /// Gives the number of chunks that balances the latency of more rounds against the time to fill a pipeline
  /// of `depth` hops.
  std::size_t chunks(Bytes size, std::size_t depth) const;
};

}  // namespace icsim
