#include "icsim/study/pricing.hpp"

#include <algorithm>

namespace icsim {
namespace {

Seconds price_bill(const Bill& bill, const Costs& costs, const PathChange& local, const PathChange& network) {
  Kernel kernel = bill.kernel;
  kernel.local_alpha += local.more_latency;
  kernel.network_alpha += network.more_latency;
  Seconds sum = opening(costs, kernel).total;
  for (const Bill::Item& item : bill.items) {
    const WireTimes& was = item.wire;
    WireTimes wire{{}, was.local / local.speed, was.network / network.speed};
    wire.elapsed = was.elapsed - std::max(was.local, was.network) + std::max(wire.local, wire.network) +
                   (was.network > was.local ? network : local).more_latency;
    sum += charge(costs, kernel, item.effort, wire).total * item.rounds;
  }
  return std::max(sum, launch_interval(costs, kernel));
}

Seconds price_copy(Test test, bool is_staged, const CopyCosts& costs, Seconds moving) {
  if (is_staged || test == Test::staged) return costs.staged + moving / costs.staged_efficiency;
  if (is_between_gpus(test))
    return costs.peer + moving / (test == Test::peer_read ? costs.read_efficiency : 1);
  return moving + (test == Test::host_to_device   ? costs.to_device
                   : test == Test::device_to_host ? costs.to_host
                                                  : costs.both_ways);
}

}  // namespace

Seconds price(const Comparison& comparison, std::size_t point, const Costs& costs, const PathChange& local,
              const PathChange& network) {
  const Comparison::Prediction& simulated = comparison.predictions[point];
  const Test test = comparison.curve.test;
  if (simulated.how.bill) return price_bill(*simulated.how.bill, costs, local, network);
  if (test == Test::collective) {
    // Under the ideal stack every round waits for its slowest path.
    const PathChange& path = simulated.network.of_rate.empty() ? local : network;
    return simulated.latency + path.more_latency * simulated.rounds + simulated.moving / path.speed;
  }
  if (is_latency(test)) return simulated.latency + local.more_latency;
  if (test == Test::launch) return costs.kernel_launch;
  if (test == Test::gemm) return costs.gemm.time(1, simulated.moving, simulated.arithmetic);
  // The probe's reads are single plain kernels, which start like a matrix product.
  if (is_kernel(test))
    return costs.gemm.kernel +
           simulated.moving / (test == Test::cache_read ? costs.attention : costs.elementwise).memory_share;
  return simulated.latency + price_copy(test, comparison.curve.points[point].is_staged, costs.copy,
                                        simulated.moving / local.speed);
}

}  // namespace icsim
