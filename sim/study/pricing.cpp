#include "icsim/study/pricing.hpp"

#include <algorithm>

namespace icsim {
namespace {

Seconds price_copy(Test test, bool is_staged, const CopyCosts& costs, Seconds moving) {
  if (is_staged || test == Test::staged) return costs.staged + moving / costs.staged_efficiency;
  if (is_between_gpus(test))
    return costs.peer + moving / (test == Test::peer_read ? costs.read_efficiency : 1);
  if (test == Test::host_to_device) return costs.to_device + moving / costs.to_device_efficiency;
  return test == Test::device_to_host ? costs.to_host + moving / costs.to_host_efficiency
                                      : costs.both_ways + moving;
}

}  // namespace

Seconds price(const Comparison& comparison, std::size_t point, const Costs& costs, const PathChange& local,
              const PathChange& network) {
  const Comparison::Prediction& simulated = comparison.predictions[point];
  const Test test = comparison.curve.test;
  if (simulated.how.bill)
    return simulated.how.bill->time(costs, {local.speed, local.more_latency},
                                    {network.speed, network.more_latency});
  if (test == Test::collective) {
    // Under the ideal stack every round waits for its slowest path.
    const PathChange& path = simulated.network.of_rate.empty() ? local : network;
    return simulated.latency + path.more_latency * simulated.rounds + simulated.moving / path.speed;
  }
  // Loads set their links' overheads directly, and take no part in a fit.
  if (is_latency(test) || is_window(test)) return simulated.latency + simulated.moving;
  if (is_between_hosts(test))
    return simulated.latency + simulated.moving / local.speed +
           (test == Test::network_latency ? costs.copy.network : Seconds());
  if (test == Test::launch) return costs.kernel_launch;
  if (test == Test::gemm) return costs.gemm.time(1, simulated.moving, simulated.arithmetic);
  // The probe's reads are single plain kernels, which start like a matrix product. A framework's norms and
  // activations reach far less of the bandwidth, so these reads do not set their figures.
  if (is_kernel(test))
    return costs.gemm.kernel +
           simulated.moving /
               (test == Test::cache_read ? costs.attention.memory_share : costs.copy.memory_read_efficiency);
  return simulated.latency + price_copy(test, comparison.curve.points[point].is_staged, costs.copy,
                                        simulated.moving / local.speed);
}

}  // namespace icsim
