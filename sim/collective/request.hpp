#pragma once

#include "icsim/collective/layout.hpp"

namespace icsim {

/// What an algorithm plans for. Both parts outlast the schedule.
struct Request {
  const Collective& collective;
  const Layout& layout;

  Op op() const { return collective.op; }
  std::size_t ranks() const { return layout.ranks.size(); }
  Piece whole() const { return {{}, collective.size}; }
  /// What one rank has for another in an all-to-all or a send.
  Piece block(std::size_t from, std::size_t to) const;
  std::size_t channels() const {
    return collective.channels == 0 ? layout.rings.size() : collective.channels.value_or(1);
  }
  /// The number that balances the rounds' latency against filling a pipeline of `depth` hops.
  std::size_t chunks(Bytes size, std::size_t depth) const;
};

}  // namespace icsim
