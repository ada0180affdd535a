#include <bit>

#include "icsim/collective/scatter.hpp"

namespace icsim {
namespace {

/// Each part goes down a binomial tree from its owner, over the longest distance first.
Scatter binomial_step(const Ranks& members, const std::vector<Piece>& parts) {
  const std::size_t size = members.size();
  const std::size_t rounds = std::bit_width(size - 1);
  const Schedule gather{rounds, [=](std::size_t round, Messages& messages) {
                          const std::size_t distance = std::size_t{1} << (rounds - 1 - round);
                          for (std::size_t i = 0; i < size; ++i) {
                            for (std::size_t behind = 0; behind + distance < size; behind += 2 * distance)
                              messages.push_back({members[i], members[(i + distance) % size],
                                                  parts[(i + size - behind) % size]});
                          }
                        }};
  return {mirrored(gather, Message::Effect::add), gather};
}

}  // namespace

/// Parallel aggregated trees move a ring's bytes in a logarithmic number of rounds, on any number of ranks.
Schedule plan_pat(const Request& request) {
  return schedule_for(request.op(),
                      nest({{binomial_step, {request.layout.ranks}}}, request.whole(), request.ranks()));
}

}  // namespace icsim
