// TaskRunner's part for operators.
#include <algorithm>
#include <utility>

#include "icsim/engine/roofline.hpp"
#include "icsim/engine/task_runner.hpp"

namespace icsim {
namespace {

/// How long a GPU takes from `start` for `work` at full speed, as its speed changes on the way.
Seconds time_to_do(Seconds work, DeviceId gpu, Seconds start, const std::vector<GpuEvent>& events) {
  Seconds spent;
  double speed = 1;
  for (const GpuEvent& event : events) {
    if (event.device != gpu) continue;
    const Seconds stretch = std::max(Seconds(), event.at - start - spent);
    if (stretch * speed >= work) break;
    work -= stretch * speed;
    spent += stretch;
    speed = event.speed;
  }
  return spent + work / speed;
}

}  // namespace

void TaskRunner::start(TaskId id, const Compute& compute) {
  const std::vector<DeviceId>& gpus = program_.groups[compute.group];
  const Costs* costs = conditions_.stack == Stack::ideal ? nullptr : &platform_.software().costs;
  const Seconds begun = clock_.now();
  const auto time_at = [this, &compute, &gpus, costs, begun](std::size_t place) {
    const OperatorTime own =
        operator_time(compute, place, platform_.device(gpus[place]), costs, conditions_.launch);
    return std::pair(time_to_do(own.time(), gpus[place], begun, conditions_.events.gpus), own);
  };
  std::pair<Seconds, OperatorTime> slowest;
  const std::vector<std::size_t>& unlike = samples_[compute.group].unlike;
  for (std::size_t i = 0; i < (compute.uneven ? gpus.size() : unlike.size()); ++i) {
    const std::pair<Seconds, OperatorTime> own = time_at(compute.uneven ? i : unlike[i]);
    if (own.first > slowest.first) slowest = own;
  }
  const OperatorTime& bounds = slowest.second;
  records_[id].limit = bounds.fixed * 2 > bounds.time()                   ? Limit::Kind::kernels
                       : bounds.bounds.memory >= bounds.bounds.arithmetic ? Limit::Kind::memory_bandwidth
                                                                          : Limit::Kind::flops;
  overlap_.run({compute.group, bounds}, slowest.first,
               [this, id, &compute, &gpus, time_at, begun, longest = slowest.first] {
                 const Seconds elapsed = clock_.now() - begun;
                 records_[id].split[Activity::compute] += elapsed;
                 for (const std::size_t place : samples_[compute.group].drawn) {
                   TimeSplit split;
                   split[Activity::compute] =
                       longest > Seconds() ? elapsed * (time_at(place).first / longest) : Seconds();
                   split[Activity::waiting] = elapsed - split[Activity::compute];
                   draw(id, gpus[place], split);
                 }
                 end(id);
               });
}

}  // namespace icsim
