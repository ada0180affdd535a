#include "icsim/engine/courier.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {

TimeSplit split_time(Seconds elapsed, Seconds overhead, const Route& route, Bytes size, Seconds stalled) {
  TimeSplit split;
  split[Activity::startup] = std::min(elapsed, overhead + route.latency);
  const Seconds moving = elapsed - split[Activity::startup];
  // A stall that cost no time, because another link was slower still, is not this message's.
  split[Activity::stall] = std::clamp(moving - size / route.rate, Seconds(), std::max(stalled, Seconds()));
  split[Activity::wire] = moving - split[Activity::stall];
  return split;
}

Courier::Courier(const Platform& platform, Clock& clock, const Setup& setup)
    : changing_(setup.events.empty() ? std::nullopt : std::optional(platform)),
      platform_(changing_ ? *changing_ : platform),
      clock_(clock),
      policy_(setup.policy),
      events_(setup.events),
      router_(platform_),
      network_(make_network(setup.fidelity, {platform_, clock, setup.track_budget,
                                             [this](const Delivery& delivery) { deliver(delivery); },
                                             setup.exact, setup.on_progress})),
      on_progress_(setup.on_progress) {
  for (const LinkEvent& event : events_) clock_.at(event.at, [this] { apply_due_events(); });
}

void Courier::send(const Parcel& parcel, std::function<void(const Arrival&)> on_arrival) {
  ++messages_;
  const std::size_t tag = errands_.take();
  errands_[tag] = {
      .parcel = parcel, .on_arrival = std::move(on_arrival), .start = clock_.now(), .unsent = parcel.size};
  begin(tag);
}

const Route* Courier::route_for(const Parcel& parcel) {
  const std::vector<Route>& routes = parcel.tree ? router_.tree(*parcel.tree, *parcel.devices, parcel.from)
                                     : parcel.devices != nullptr ? router_.through(*parcel.devices)
                                                                 : router_.between(parcel.from, parcel.to);
  if (routes.empty()) return nullptr;
  const Route& route = policy_.choose(platform_, routes, parcel.size, parcel.software);
  if (const std::optional<PathCrossover> crossover =
          first_choice_ ? std::nullopt : path_crossover(platform_, routes, parcel.software)) {
    first_choice_ = {parcel.from,     parcel.to,        crossover->fast,
                     crossover->slow, crossover->bytes, exit_type(platform_, route) != crossover->fast};
  }
  return &route;
}

bool Courier::find_route(Errand& errand) {
  if (errand.route != nullptr && errand.routed_after == events_applied_) return true;
  if (const Route* route = route_for(errand.parcel)) {
    errand.route = route;
    errand.routed_after = events_applied_;
    return true;
  }
  const auto restores = [&](const LinkEvent& event) {
    return event.live > platform_.channel(2 * event.link).live;
  };
  if (std::ranges::none_of(events_.subspan(events_applied_), restores)) fail_without_route(errand.parcel);
  return false;
}

void Courier::fail_without_route(const Parcel& parcel) const {
  const std::string& from = platform_.device(parcel.from).name;
  const std::string& to = platform_.device(parcel.to).name;
  std::vector<std::string> down;
  for (ChannelId id = 0; id < 2 * platform_.links().size(); id += 2) {
    const Channel& channel = platform_.channel(id);
    if (channel.live == 0)
      down.push_back(platform_.device(channel.from).name + " - " + platform_.device(channel.to).name);
  }
  if (down.empty()) {
    reject(parcel.written_at != nullptr ? *parcel.written_at : Location(),
           fmt::format("no links lead from '{}' to '{}' this way; add a link, or change 'via'", from, to));
  }
  const std::string what = parcel.tree ? fmt::format("no switch joins {} to all of its group", from)
                                       : fmt::format("{} cannot reach {}", from, to);
  throw Error(ExitStatus::cannot_finish, fmt::format("partition at {}: {}, and no link returns. Down: {}.",
                                                     to_text(clock_.now()), what, join_some(down, 8)));
}

void Courier::begin(std::size_t tag) {
  Errand& errand = errands_[tag];
  if (!find_route(errand)) return stranded_.push_back(tag);
  errand.has_set_out = true;
  if (errand.parcel.software == SoftwareCost::paid) errand.overhead = errand.route->software_overhead;
  if (errand.parcel.size > Bytes())
    return clock_.at(clock_.now() + errand.overhead, [this, tag] { dispatch(tag); });
  errand.streams = 1;
  clock_.at(clock_.now() + errand.overhead + errand.route->latency, [this, tag] { deliver({tag}); });
}

void Courier::dispatch(std::size_t tag) {
  Errand& errand = errands_[tag];
  if (!find_route(errand)) return stranded_.push_back(tag);
  ++errand.streams;
  network_->send(
      {errand.route, std::exchange(errand.unsent, {}), errand.parcel.task, errand.parcel.salt, tag});
}

void Courier::deliver(const Delivery& delivery) {
  Errand& errand = errands_[delivery.tag];
  if (delivery.stalled > errand.worst.stalled) errand.worst.foreign_root = delivery.foreign_root;
  errand.worst.stalled += delivery.stalled;
  if (--errand.streams > 0 || errand.unsent > Bytes()) return;

  const Arrival arrival{split_time(clock_.now() - errand.start, errand.overhead, *errand.route,
                                   errand.parcel.size, errand.worst.stalled),
                        errand.worst.foreign_root, errand.route};
  on_progress_(clock_.now());
  const auto on_arrival = std::move(errand.on_arrival);
  errands_.give_back(delivery.tag);
  on_arrival(arrival);
}

void Courier::apply_due_events() {
  const auto is_due = [&] {
    return events_applied_ < events_.size() && events_[events_applied_].at <= clock_.now();
  };
  if (!changing_ || !is_due()) return;
  std::vector<std::size_t> to_route = std::exchange(stranded_, {});
  for (const Unsent& unsent : network_->recall()) {
    Bytes& total = errands_[unsent.tag].unsent;
    if (total == Bytes() && unsent.size > Bytes()) to_route.push_back(unsent.tag);
    total += unsent.size;
  }
  for (; is_due(); ++events_applied_) {
    const LinkEvent& event = events_[events_applied_];
    changing_->set_health(event.link, event.live, event.speed);
    network_->link_changed(event.link);
  }
  router_.forget();
  for (const std::size_t tag : to_route) errands_[tag].has_set_out ? dispatch(tag) : begin(tag);
}

void Courier::report(RunResult& result) {
  network_->report(result);
  result.engine.messages = messages_;
  result.path = first_choice_;
}

}  // namespace icsim
