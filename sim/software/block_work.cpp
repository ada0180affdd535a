#include "icsim/software/block_work.hpp"

#include <algorithm>
#include <cmath>

namespace icsim {
namespace {

StepCosts step_costs(const Costs& costs, Transport transport) {
  constexpr Rate no_limit{1e30};
  switch (transport) {
    case Transport::ll:
      return costs.ll;
    case Transport::ll128:
      return costs.ll128;
    case Transport::simple:
      return costs.simple;
    case Transport::nvls:
      return costs.nvls;
    case Transport::send:
      return costs.send;
    case Transport::pat:
      return {.slice_cost = costs.pat_piece_cost, .channel_rate = costs.simple.channel_rate};
    case Transport::direct:
      return {.latency = costs.direct_latency, .channel_rate = no_limit};
    case Transport::multimem:
      return {.latency = costs.multimem_latency, .channel_rate = no_limit};
    case Transport::forwarded_tokens:
      return {.network_latency = costs.experts.network_latency, .channel_rate = costs.experts.block_rate};
    case Transport::tokens:
    case Transport::one_sided_tokens:
      break;
  }
  return {.network_latency = costs.experts.network_latency, .channel_rate = no_limit};
}

double efficiency_of(const Costs& costs, const BlockWork& work, bool is_remote) {
  if (is_remote) return costs.network_efficiency * (work.is_send ? costs.send_efficiency : 1);
  if (work.transport == Transport::tokens || work.transport == Transport::one_sided_tokens)
    return costs.experts.direct_efficiency;
  const bool is_in_switch = work.transport == Transport::nvls || work.transport == Transport::multimem;
  return is_in_switch ? costs.nvls_efficiency : costs.link_efficiency;
}

/// Combines a block's time with its link's. Each waits for the other at times, so two like times do not quite
/// hide each other.
Seconds overlapped(Seconds block, Seconds link) {
  const double squares = std::hypot(block.value() * block.value(), link.value() * link.value());
  return Seconds(std::sqrt(squares));
}

}  // namespace

SliceCost slice_cost(const Costs& costs, const BlockWork& work, bool is_remote, Seconds on_link,
                     double slowdown) {
  const StepCosts step = step_costs(costs, work.transport);
  // One proxy thread posts a GPU's sends to the network, peer after peer, as each peer's slice is staged.
  const Seconds turn = step.network_latency + work.moved / step.channel_rate;
  const Seconds delay = is_remote ? step.network_latency + turn * work.more_remote_peers
                                  : step.latency * work.hops + costs.peer_latency * work.more_peers;
  const Seconds fences = step.slice_cost * work.fences;
  Seconds block = fences + (work.moved / step.channel_rate + work.copied / costs.copy_rate) * slowdown;
  if (is_remote) block = std::max(block, work.to_remote_peer / costs.send_network_rate);
  if (is_remote && work.transport == Transport::ll)
    block = std::max(block, work.moved / costs.ll_network_rate);
  const Seconds link = on_link / efficiency_of(costs, work, is_remote);
  const Seconds sending = overlapped(block, link);
  // The fences count as fixed time only to the extent that the block, and not the link, sets the pace.
  return {delay, sending, sending > Seconds() ? fences * std::pow(block / sending, 3) : Seconds(), link};
}

}  // namespace icsim
