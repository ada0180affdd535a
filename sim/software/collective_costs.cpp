#include "icsim/software/collective_costs.hpp"

#include <algorithm>

namespace icsim {

Charge opening(const Costs& costs, const Kernel& kernel) {
  const Seconds fixed = costs.kernel + (kernel.sends ? costs.send_setup : Seconds());
  switch (kernel.transport) {
    case Transport::direct:
    case Transport::multimem:
      return {kernel.staged / costs.direct_copy_rate};
    case Transport::tokens:
      return {costs.token_exchange, costs.token_exchange};
    case Transport::forwarded_tokens:
      return {costs.experts.forwarded_kernel, costs.experts.forwarded_kernel};
    case Transport::one_sided_tokens:
      return {costs.experts.one_sided_kernel, costs.experts.one_sided_kernel};
    case Transport::ll:
      return {fixed + kernel.staged / costs.ll.channel_rate, fixed};
    case Transport::send:
      return {fixed + kernel.staged / costs.send.channel_rate, fixed};
    case Transport::ll128:
    case Transport::simple:
    case Transport::nvls:
    case Transport::pat:
      break;
  }
  return {fixed + kernel.staged / costs.copy_rate, fixed};
}

Seconds launch_interval(const Costs& costs, const Kernel& kernel) { return costs.launch * kernel.launches; }

Seconds CollectiveCosts::time(const Costs& costs, const ChainSummary::LinkChange& local,
                              const ChainSummary::LinkChange& remote) const {
  const auto spans = [](const ChainSummary& chain) {
    return std::ranges::any_of(chain.routes, &RouteTimes::is_remote);
  };
  Seconds sum =
      opening(costs, kernel).total + hindered / (std::ranges::any_of(chains, spans) ? remote : local).speed;
  for (const ChainSummary& chain : chains) sum += chain.time(costs, local, remote);
  return std::max(sum, launch_interval(costs, kernel));
}

}  // namespace icsim
