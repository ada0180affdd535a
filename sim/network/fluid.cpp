#include "icsim/network/fluid.hpp"

#include <algorithm>

#include <boost/container/flat_map.hpp>

#include "icsim/network/link_totals.hpp"

namespace icsim {
namespace {

/// Gives the wait that head-of-line blocking adds to each packet, in packet times. A fifo input passes on one
/// packet at a time, however many slower links the next hop has.
double head_of_line_lag(const Platform& platform, const Channel& channel, const Channel* next) {
  if (next == nullptr || platform.device(channel.to).queueing != Queueing::fifo) return 0;
  return channel.lag_behind(*next) / (channel.spec->format.full_packet() / channel.spec->bandwidth);
}

struct Crossing {
  const Channel* next = nullptr;
  double share = 0;
  Bytes payload;
  std::size_t times = 0;
};

}  // namespace

double FluidNetwork::pace(const Channel& channel, const Channel* next) const {
  const Seconds sending = channel.window().value_or(max_size) / channel.spec->bandwidth;
  return 1 / (1 + std::max(channel.stall_per_round_trip(next) / sending,
                           head_of_line_lag(platform(), channel, next)));
}

void FluidNetwork::send(const Stream& stream) {
  const std::span<const Path> paths = stream.route->paths;
  std::vector<std::int64_t> payloads;
  deal(stream.route->paths, stream.size.value(), stream.salt, payloads);
  const std::size_t together = parts_are_ == Parts::one_for_each_path ? 1 : paths.size();
  const std::size_t progress = streams_.take();
  streams_[progress] = {{stream.tag}, paths.size() / together, stream.is_slice ? paths.size() / together : 0};
  for (std::size_t i = 0; i < paths.size(); i += together)
    start_part(stream, progress, paths.subspan(i, together), std::span(payloads).subspan(i, together));
}

void FluidNetwork::start_part(const Stream& stream, std::size_t progress, std::span<const Path> paths,
                              std::span<const std::int64_t> payloads) {
  Part part{progress};
  boost::container::flat_map<ChannelId, Crossing> crossings;
  crossings.reserve(paths.front().hops.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    part.size += Bytes(payloads[i]);
    part.latency = std::max(part.latency, paths[i].latency);
    for (auto hop = paths[i].hops.begin(); hop != paths[i].hops.end(); ++hop) {
      Crossing& crossing = crossings[hop->channel];
      if (hop + 1 != paths[i].hops.end() && hop[1].joint == Joint::continues)
        crossing.next = &platform().channel(hop[1].channel);
      crossing.share += paths[i].share;
      ++crossing.times;
      crossing.payload += Bytes(payloads[i]);
    }
  }
  part.loads.reserve(crossings.size() + 1);
  for (const auto& [id, crossing] : crossings) {
    Load load = enter(stream, id, crossing.next, crossing.share, crossing.payload);
    if (paths.size() == 1) load.crossings = crossing.times;
    part.loads.push_back(load);
    if (Delivery& delivery = streams_[progress].delivery; load.stalled > delivery.stalled) {
      delivery.stalled = load.stalled;
      delivery.stalled_link = id;
    }
    if (const LinkSpec& spec = *platform().channel(id).spec; spec.duplex_bandwidth) {
      part.loads.push_back({.resource = duplex_resource(id),
                            .busy = load.busy * (spec.bandwidth / *spec.duplex_bandwidth),
                            .crossings = load.crossings});
    }
  }
  const std::size_t index = parts_.take();
  // The parts share the cap as they share the bytes, so each takes the stream's whole time.
  if (stream.cap)
    part.loads.push_back({.resource = pacer_resource(index), .busy = stream.size / *stream.cap});
  part.loads_left = part.loads.size();
  parts_[index] = std::move(part);
  move(index, parts_[index].loads);
}

FluidNetwork::Load FluidNetwork::enter(const Stream& stream, ChannelId id, const Channel* next, double share,
                                       Bytes payload) {
  const Channel& channel = platform().channel(id);
  Meter& meter = meters_.try_emplace(id, number_of_bundle(bundles(), id), setup_.track_budget).first->second;
  const bool was_idle = meter.users++ == 0;
  if (was_idle) meter.period = {.start = clock().now(), .task = stream.task};

  const Bytes of_one = scaled(stream.size, 1 / stream.route->copies);
  const double on_wire = channel.spec->format.message_on_wire(of_one).real() * stream.route->copies;
  const double wire_bytes = on_wire * share / static_cast<double>(channel.live * bundles().width_of(id));
  const Seconds nominal(wire_bytes / channel.spec->bandwidth.value());
  const Bytes window = channel.window().value_or(max_size);
  // An idle link holds all its credit, so its first window goes without a wait.
  const double windows = wire_bytes / window.real();
  const Seconds stalled = std::max(channel.stall_per_round_trip(next) *
                                       (was_idle ? std::max(0.0, std::ceil(windows - 1e-9) - 1) : windows),
                                   nominal * head_of_line_lag(platform(), channel, next));
  const Seconds busy = nominal / channel.speed;
  // A capped sender waits for credit only once the window is slower than its cap.
  const bool has_time_to_spare = stream.cap && stream.size / *stream.cap >= nominal + stalled;
  const Load load{id, payload, busy,
                  has_time_to_spare ? Seconds() : std::max(Seconds(), stalled - (busy - nominal)),
                  pace(channel, next)};
  count(load, 1);
  meter.period.in_flight =
      std::min({channel.spec->bandwidth * meter.period.split[Activity::wire], channel.bdp(), window});
  return load;
}

/// Adds a share of a load to its channel's counters, or with a negative share takes it back.
void FluidNetwork::count(const Load& load, double share) {
  Meter& meter = meters_.at(load.resource);
  const Channel& channel = platform().channel(load.resource);
  const double of_mean_sub_link =
      share * static_cast<double>(channel.live) / static_cast<double>(channel.count);
  meter.use.payload += scaled(load.payload, share);
  TimeSplit& split = load.has_left ? meter.taken_back : meter.period.split;
  split[Activity::wire] += load.busy * of_mean_sub_link;
  split[Activity::stall] += load.stalled * of_mean_sub_link;
}

void FluidNetwork::leave(std::size_t index, std::size_t load) {
  Part& part = parts_[index];
  part.loads[load].has_left = true;
  if (const auto meter = meters_.find(part.loads[load].resource);
      meter != meters_.end() && --meter->second.users == 0)
    close_period(meter->second);
  if (--part.loads_left > 0) return;
  if (Progress& progress = streams_[part.stream];
      progress.parts_to_depart > 0 && --progress.parts_to_depart == 0)
    clock().at(clock().now(), [this, tag = progress.delivery.tag] { setup_.on_departure(tag); });
  clock().at(clock().now() + part.latency, [this, stream = part.stream] {
    if (--streams_[stream].parts_left > 0) return;
    const Delivery delivery = streams_[stream].delivery;
    streams_.give_back(stream);
    setup_.on_delivery(delivery);
  });
  parts_.give_back(index);
}

void FluidNetwork::close_period(Meter& meter) {
  Span& period = meter.period;
  period.end = clock().now();
  Seconds& busy = period.split[Activity::wire];
  Seconds& stalled = period.split[Activity::stall];
  busy = std::clamp(busy, Seconds(), period.end - period.start);
  stalled = std::clamp(stalled, Seconds(), period.end - period.start - busy);
  if (stalled > Seconds()) {
    period.stall_root = meter.use.channel;
    blame(meter.use.task_stalls, {period.task, meter.use.channel, stalled});
  }
  meter.use.busy += busy;
  meter.use.stalled += stalled;
  meter.use.peak_in_flight = std::max(meter.use.peak_in_flight, period.in_flight);
  if (period.end > period.start) meter.track.add_whole(period);
}

std::vector<Unsent> FluidNetwork::recall() {
  std::vector<Unsent> unsent;
  const std::map<std::size_t, double> shares_left = stop_all();
  for (const auto& [index, share] : shares_left) {
    const Part& part = parts_[index];
    const Bytes size = scaled(part.size, share);
    unsent.push_back({streams_[part.stream].delivery.tag, size});
    for (const Load& load : part.loads) {
      if (load.resource < platform().channels().size())
        count(load, part.size > Bytes() ? -(size / part.size) : -share);
    }
  }
  for (const auto& [index, share] : shares_left) {
    for (std::size_t load = 0; load < parts_[index].loads.size(); ++load) {
      if (!parts_[index].loads[load].has_left) leave(index, load);
    }
  }
  return unsent;
}

void FluidNetwork::report(RunResult& result) {
  for (auto& [id, meter] : meters_) {
    if (meter.use.payload <= Bytes()) continue;
    const Seconds stalled = meter.use.stalled;
    meter.use.busy += meter.taken_back[Activity::wire];
    meter.use.stalled = std::max(Seconds(), stalled + meter.taken_back[Activity::stall]);
    for (TaskStall& own : meter.use.task_stalls) own.time = own.time * (meter.use.stalled / stalled);
    for (const Activity activity : {Activity::wire, Activity::stall})
      meter.track.correct(activity, meter.taken_back[activity]);
    if (meter.use.stalled > Seconds()) meter.use.causes = {{meter.use.channel, meter.use.stalled}};
    meter.use.spans = meter.track.take();
    result.channels.push_back(std::move(meter.use));
  }
  std::ranges::sort(result.channels, {}, &ChannelUse::channel);
  result.engine.events = events_;
}

}  // namespace icsim
