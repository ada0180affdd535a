#include <algorithm>
#include <cmath>

#include "icsim/collective/nccl/nccl.hpp"

namespace icsim::nccl {

/// A round is one hop of every chunk. Across islands it is the hops through one island and on to the next,
/// since a chunk pays the network's latency only once on that way.
Plan plan_ring(const Request& request, const Choice& choice) {
  const Layout& layout = request.layout;
  const std::size_t steps = (request.op() == Op::all_reduce ? 2 : 1) * (request.ranks() - 1);
  const bool spans = layout.islands.size() > 1;
  const std::size_t rounds =
      spans ? (steps * layout.islands.size() + request.ranks() - 1) / request.ranks() : steps;
  const double hops = as_real(steps) / as_real(rounds);

  // A Simple chunk is four slots, moved as two slices.
  const bool is_simple = choice.protocol == Protocol::simple;
  const double part = request.collective.size.real() / as_real(choice.channels * request.ranks());
  const double passes =
      std::max(1.0, std::ceil(part / (slot_payload.of(choice.protocol).real() * (is_simple ? 4 : 1))));
  const double slices = passes * (is_simple ? 2 : 1);

  Connections connections(choice.protocol);
  const std::size_t rings = std::min(choice.channels, layout.rings.size());
  for (std::size_t index = 0; index < rings; ++index) {
    const Ranks& ring = layout.rings[index];
    for (std::size_t i = 0; i < ring.size(); ++i)
      connections.add(ring[i], ring[(i + 1) % ring.size()],
                      part * hops * as_real(choice.channels) / as_real(rings));
  }

  Plan plan = start_plan("ring", choice);
  // The last hop of each pass ends in a copy out of the connection's buffer.
  plan.kernel->slices = slices * as_real(steps);
  plan.kernel->staged = choice.protocol == Protocol::ll128 ? Bytes() : at_least(part / slices);
  plan.phases.push_back({repeated(connections.messages(), rounds),
                         {.local_hops = spans ? hops - 1 : 1,
                          .network_hops = spans ? 1.0 : 0.0,
                          .passes = passes,
                          .slices = slices * hops,
                          .moved = at_least(part * hops),
                          .copied = at_least(part / as_real(rounds))}});
  return plan;
}

}  // namespace icsim::nccl
