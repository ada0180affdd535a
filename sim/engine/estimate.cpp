#include "icsim/engine/estimate.hpp"

#include <algorithm>

#include "icsim/collective/token_exchange.hpp"
#include "icsim/engine/roofline.hpp"

namespace icsim {
namespace {

Seconds estimate_collective(const Platform& platform, Router& router, const Collective& collective,
                            std::span<const DeviceId> gpus) {
  const auto is_local = [&](DeviceId id) {
    return platform.device(id).domain == platform.device(gpus.front()).domain;
  };
  const auto ranks = static_cast<double>(gpus.size());
  const auto local = static_cast<double>(std::ranges::count_if(gpus, is_local));
  const auto time_to = [&](DeviceId peer, double share) {
    const std::vector<Route>& routes = router.between(gpus.front(), peer);
    if (routes.empty()) return max_simulated_time;
    const Route& route = PathPolicy().choose(platform, routes, collective.size, SoftwareCost::paid);
    return route.latency + route.software_overhead + collective.size / route.rate * share;
  };
  const double passes = collective.op == Op::all_reduce ? 2 : 1;
  Seconds time;
  if (local > 1)
    time = time_to(*std::find_if(gpus.begin() + 1, gpus.end(), is_local),
                   (local - 1) / (is_exchange(collective.op) ? ranks - 1 : local));
  if (local < ranks)
    time = std::max(time, time_to(*std::ranges::find_if_not(gpus, is_local),
                                  (ranks - local) * (is_exchange(collective.op) ? 1 / (ranks - 1)
                                                                                : passes / ranks / local)));
  return time;
}

}  // namespace

Seconds estimate_step(const Platform& platform, Router& router, const Program& program,
                      const Conditions& conditions) {
  const Costs* costs = conditions.stack == Stack::ideal ? nullptr : &platform.software().costs;
  std::vector<Seconds> ends;
  for (const Task& task : program.tasks) {
    Seconds end;
    for (const TaskId earlier : task.after) end = std::max(end, ends[earlier]);
    if (const auto* compute = std::get_if<Compute>(&task.work))
      end += operator_time(*compute, 0, platform.device(program.groups[compute->group].front()), costs,
                           conditions.launch)
                 .time();
    if (const auto* pause = std::get_if<Pause>(&task.work))
      end += pause_time(*pause, costs, conditions.launch);
    if (const auto* collective = std::get_if<Collective>(&task.work)) {
      const std::vector<DeviceId>& gpus = program.groups[collective->group];
      const Seconds kernel = costs == nullptr ? Seconds()
                             : collective->exchanges_tokens
                                 ? opening(*costs, {transport_of(collective->token_kernel)}).total
                                 : std::min(costs->kernel, costs->direct_latency);
      end += (kernel + estimate_collective(platform, router, collective->as_sent_under(conditions.stack),
                                           std::span(gpus).first(gpus.size() / collective->copies))) *
             collective->repeats;
    }
    ends.push_back(end);
  }
  return std::ranges::max(ends);
}

}  // namespace icsim
