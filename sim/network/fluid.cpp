#include "icsim/network/fluid.hpp"

#include <algorithm>

namespace icsim {
namespace {

/// In packet times. A fifo input passes on one packet at a time, however many slower links the next hop has.
double head_of_line_lag(const Platform& platform, const Channel& channel, const Channel* next) {
  if (next == nullptr || platform.device(channel.to).queueing != Queueing::fifo) return 0;
  return channel.lag_behind(*next) / (channel.spec->format.full_packet() / channel.spec->bandwidth);
}

}  // namespace

double FluidNetwork::pace(const Channel& channel, const Channel* next) const {
  const Seconds sending = channel.window().value_or(max_size) / channel.spec->bandwidth;
  return 1 / (1 + std::max(channel.stall_per_round_trip(next) / sending,
                           head_of_line_lag(platform(), channel, next)));
}

void FluidNetwork::send(const Stream& stream, OnDelivery on_delivery) {
  struct Progress {
    std::size_t paths_left = 0;
    OnDelivery on_delivery;
  };
  const std::vector<Path>& paths = stream.route->paths;
  const auto progress = std::make_shared<Progress>(Progress{paths.size(), std::move(on_delivery)});
  const std::vector<std::int64_t> payloads = deal(*stream.route, stream.size.value(), stream.salt);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::vector<Load> loads;
    for (std::size_t hop = 0; hop < paths[i].hops.size(); ++hop)
      loads.push_back(enter(stream, paths[i], hop, Bytes(payloads[i])));
    const Seconds stalled = std::ranges::max(loads, {}, &Load::stalled).stalled;
    move(loads, [this, progress, stalled, latency = paths[i].latency] {
      clock().at(clock().now() + latency, [progress, stalled] {
        if (--progress->paths_left == 0) progress->on_delivery(stalled);
      });
    });
  }
}

FluidNetwork::Load FluidNetwork::enter(const Stream& stream, const Path& path, std::size_t hop,
                                       Bytes payload) {
  const ChannelId id = path.hops[hop].channel;
  const Channel& channel = platform().channel(id);
  const Channel* next =
      hop + 1 < path.hops.size() ? &platform().channel(path.hops[hop + 1].channel) : nullptr;
  Meter& meter = meters_.try_emplace(id, id, setup_.track_budget).first->second;
  const bool was_idle = meter.users++ == 0;
  if (was_idle) meter.period = {.start = clock().now(), .task = stream.task};

  const double wire_bytes = channel.spec->format.message_on_wire(stream.size).real() * path.share /
                            static_cast<double>(channel.count);
  Load load{id, Seconds(wire_bytes / channel.spec->bandwidth.value())};
  const Bytes window = channel.window().value_or(max_size);
  // An idle link holds all its credit, so its first window goes without a wait.
  const double windows = wire_bytes / window.real();
  load.stalled = std::max(channel.stall_per_round_trip(next) *
                              (was_idle ? std::max(0.0, std::ceil(windows - 1e-9) - 1) : windows),
                          load.busy * head_of_line_lag(platform(), channel, next));
  load.pace = pace(channel, next);

  meter.use.payload += payload;
  meter.period.split[Activity::wire] += load.busy;
  meter.period.split[Activity::stall] += load.stalled;
  meter.period.in_flight =
      std::min({channel.spec->bandwidth * meter.period.split[Activity::wire], channel.bdp(), window});
  return load;
}

void FluidNetwork::leave(ChannelId channel) {
  Meter& meter = meters_.at(channel);
  if (--meter.users > 0) return;
  Span& period = meter.period;
  period.end = clock().now();
  Seconds& busy = period.split[Activity::wire];
  Seconds& stalled = period.split[Activity::stall];
  busy = std::min(busy, period.end - period.start);
  stalled = std::min(stalled, period.end - period.start - busy);
  if (stalled > Seconds()) period.stall_root = channel;
  meter.use.busy += busy;
  meter.use.stalled += stalled;
  meter.use.peak_in_flight = std::max(meter.use.peak_in_flight, period.in_flight);
  meter.track.add(period);
}

void FluidNetwork::report(RunResult& result) {
  for (auto& [id, meter] : meters_) {
    if (meter.use.payload == Bytes()) continue;
    if (meter.use.stalled > Seconds()) meter.use.causes = {{id, meter.use.stalled}};
    meter.use.spans = meter.track.take();
    result.channels.push_back(std::move(meter.use));
  }
  result.engine.events = events_;
}

}  // namespace icsim
