#include <bit>

#include "icsim/collective/request.hpp"

namespace icsim {

/// The whole buffer is summed towards the root over doubling distances, and copied back the same way.
Schedule plan_binomial_tree(const Request& request) {
  const std::size_t ranks = request.ranks();
  Schedule reduce{static_cast<std::size_t>(std::bit_width(ranks - 1)),
                  [ranks, root = request.collective.root, whole = request.whole()](std::size_t round,
                                                                                   Messages& messages) {
                    const std::size_t distance = std::size_t{1} << round;
                    for (std::size_t parent = 0; parent + distance < ranks; parent += 2 * distance) {
                      messages.push_back({(root + parent + distance) % ranks, (root + parent) % ranks, whole,
                                          Message::Effect::add});
                    }
                  }};
  if (request.op() == Op::reduce) return reduce;
  Schedule broadcast = mirrored(reduce, Message::Effect::copy);
  return request.op() == Op::broadcast ? broadcast : in_turn({reduce, broadcast});
}

}  // namespace icsim
