#include "icsim/software/bill.hpp"

#include <algorithm>
#include <cmath>

namespace icsim {
namespace {

const StepCosts& step_costs(const Costs& costs, Transport transport) {
  static constexpr std::array members{&Costs::ll, &Costs::ll128, &Costs::simple, &Costs::nvls, &Costs::send};
  return costs.*members.at(static_cast<std::size_t>(transport));
}

/// Two things that run at once, but for a share of the shorter.
Seconds overlapped(Seconds one, Seconds other, double exposed) {
  return std::max(one, other) + std::min(one, other) * exposed;
}

Charge charge_shot(const Costs& costs, const Effort& effort, const WireTimes& wire) {
  const Seconds fixed =
      wire.elapsed - wire.local + costs.direct_latency + costs.peer_latency * effort.more_peers;
  return {fixed + wire.local / costs.link_efficiency, fixed};
}

}  // namespace

Charge charge(const Costs& costs, const Kernel& kernel, const Effort& effort, const WireTimes& wire) {
  if (kernel.transport == Transport::direct) return charge_shot(costs, effort, wire);
  if (kernel.transport == Transport::tokens) return {wire.elapsed};
  const StepCosts& step = step_costs(costs, kernel.transport);
  const Seconds latency = (kernel.local_alpha + step.latency) * effort.local_hops +
                          (kernel.network_alpha + step.network_latency) * effort.network_hops;
  const Seconds fences = step.slice_cost * effort.slices;
  const Seconds copying = effort.moved / step.channel_rate + effort.copied / costs.copy_rate;
  const Seconds on_links =
      wire.local / (kernel.transport == Transport::nvls ? costs.nvls_efficiency : costs.link_efficiency);
  const Seconds on_network =
      std::max(wire.network / (costs.network_efficiency * (kernel.sends ? costs.send_efficiency : 1)),
               effort.moved_over_network / costs.send_network_rate);

  // Channels wander apart like random walks, and the last to end has the link to itself.
  const double drift = 1 + costs.jitter / std::sqrt(kernel.slices);
  const Seconds local = overlapped(fences + copying, on_links * drift, costs.contention);
  // A NIC works by itself, but an NVLS head has to pass on all that crosses it.
  const Seconds transfer =
      overlapped(local, on_network, kernel.transport == Transport::nvls ? costs.contention : 0);
  const Seconds peers = costs.peer_latency * effort.more_peers +
                        step.network_latency * (costs.send_proxy_share * effort.more_remote_peers);
  const Seconds waits = latency * effort.passes;
  const Seconds total =
      std::max(wire.elapsed, std::max(waits, transfer) + std::min(latency, transfer) * step.exposure + peers);

  const Seconds data = std::max({copying, on_links, on_network});
  const Seconds fixed = latency + fences + peers;
  return {total, fixed > Seconds() ? total * (fixed / (fixed + data)) : Seconds()};
}

Seconds Bill::total(const Costs& costs) const {
  if (items.empty()) return time(costs);
  Seconds sum = opening(costs, kernel).total;
  for (const Item& item : items) sum += charge(costs, kernel, item.effort, item.wire).total * item.rounds;
  return std::max(sum, launch_interval(costs, kernel));
}

}  // namespace icsim
