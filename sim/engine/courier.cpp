#include "icsim/engine/courier.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {

void Courier::send(const Parcel& parcel, std::function<void(const TimeSplit&)> on_arrival) {
  const std::vector<Route>& candidates = router_.candidates(parcel.stops);
  if (candidates.empty()) {
    reject(
        parcel.written_at != nullptr ? *parcel.written_at : Location(),
        fmt::format("no links lead from '{}' to '{}' this way; add a link, or change 'via'",
                    platform_.device(parcel.stops.front()).name, platform_.device(parcel.stops.back()).name));
  }
  ++messages_;
  const Route& route = cheapest(candidates, parcel.size, parcel.software);
  const Seconds overhead = parcel.software == SoftwareCost::paid ? route.software_overhead : Seconds();
  OnDelivery on_delivery = [this, &route, overhead, size = parcel.size, start = clock_.now(),
                            on_arrival = std::move(on_arrival)](Seconds stalled) {
    const Seconds elapsed = clock_.now() - start;
    TimeSplit split;
    split[Activity::startup] = std::min(elapsed, overhead + route.latency);
    const Seconds moving = elapsed - split[Activity::startup];
    // A stall that cost no time, because another link was slower still, is not this message's.
    split[Activity::stall] = std::clamp(moving - size / route.rate, Seconds(), std::max(stalled, Seconds()));
    split[Activity::wire] = moving - split[Activity::stall];
    on_arrival(split);
  };
  if (parcel.size == Bytes()) {
    clock_.at(clock_.now() + overhead + route.latency,
              [on_delivery = std::move(on_delivery)] { on_delivery({}); });
    return;
  }
  const Stream stream{&route, parcel.size, parcel.task, sent_[parcel.stops.front()]++};
  clock_.at(clock_.now() + overhead,
            [this, stream, on_delivery = std::move(on_delivery)] { network_.send(stream, on_delivery); });
}

}  // namespace icsim
