#include "icsim/engine/live_routes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"

namespace icsim {

namespace {

const std::vector<Route>& routes_for(Router& router, const Address& address) {
  return address.tree                 ? router.tree(*address.tree, *address.devices, address.from)
         : address.devices != nullptr ? router.through(*address.devices)
                                      : router.between(address.from, address.to, address.connections);
}

}  // namespace

Bundles bundles_for(const Platform& platform, const Program& program, const Events& events) {
  std::vector<std::size_t> links;
  for (const LinkEvent& event : events.links) links.push_back(event.link);
  std::vector<DeviceId> stops;
  for (const Task& task : program.tasks) {
    if (const auto* transfer = std::get_if<Transfer>(&task.work))
      std::ranges::copy(transfer->stops, std::back_inserter(stops));
  }
  return {platform, links, stops};
}

TimeSplit split_message_time(Seconds elapsed, Seconds overhead, const Route& route, const Stream& stream,
                             const Delivery& delivery) {
  TimeSplit split;
  split[Activity::startup] = std::min(elapsed, overhead + route.latency);
  split[Activity::waiting] = std::min(elapsed - split[Activity::startup], delivery.stranded);
  const Seconds moving = elapsed - split.total();
  // A stall that cost no time, because the sender or another link was slower still, is not this message's.
  const Seconds unhindered = stream.size / std::min(route.rate, stream.cap.value_or(route.rate));
  split[Activity::stall] = std::clamp(moving - unhindered, Seconds(), std::max(delivery.stalled, Seconds()));
  split[Activity::wire] = moving - split[Activity::stall];
  return split;
}

std::size_t harmful_root(const Delivery& delivery, const TimeSplit& split) {
  return delivery.stalled * (2 * delivery.foreign_share) > split[Activity::stall] ? delivery.foreign_root
                                                                                  : no_index;
}

LiveRoutes::LiveRoutes(const Platform& platform, Router& healthy, const Conditions& conditions, Clock& clock,
                       const Bundles* classes)
    : changing_(conditions.events.links.empty() ? std::nullopt : std::optional(platform)),
      platform_(changing_ ? *changing_ : platform),
      conditions_(conditions),
      clock_(clock),
      healthy_platform_(platform),
      healthy_(healthy),
      classes_(classes) {
  for (const LinkEvent& event : conditions.events.links) {
    if (event.at > Seconds()) break;
    // Software can tell that a link is down, but not that it is slow.
    if (!at_start_ && event.live == platform.channel(2 * event.link).count) continue;
    if (!at_start_) router_at_start_.emplace(at_start_.emplace(platform), healthy.bundles());
    at_start_->set_health(event.link, event.live, 1);
  }
}

Layout LiveRoutes::survey(std::span<const DeviceId> gpus, std::size_t ranks, std::size_t island_size) {
  const auto health = [](const Layout& layout) {
    return std::tuple(layout.has_nvlink, layout.islands_reduce, layout.local.rate, layout.network.rate,
                      layout.merging);
  };
  const auto of_copy = [&](std::size_t first) {
    const std::span<const DeviceId> copy = gpus.subspan(first, ranks);
    return survey_one({copy.begin(), copy.end()}, island_size);
  };
  Layout worst = of_copy(0);
  for (std::size_t first = ranks; first < gpus.size() && at_start_; first += ranks) {
    if (Layout layout = of_copy(first); health(layout) < health(worst)) worst = std::move(layout);
  }
  return worst;
}

Layout LiveRoutes::survey_one(const std::vector<DeviceId>& gpus, std::size_t island_size) {
  const auto is_joined = [&](DeviceId gpu) {
    return gpu == gpus.front() || (router_at_start_ && !router_at_start_->between(gpus.front(), gpu).empty());
  };
  // If the faults cut the group apart, the run itself must find that out.
  if (at_start_ && router_at_start_ && std::ranges::all_of(gpus, is_joined))
    return lay_out_for_nccl(*at_start_, *router_at_start_, gpus, island_size, conditions_.path);
  return lay_out_for_nccl(healthy_platform_, healthy_, gpus, island_size, conditions_.path);
}

const Route* LiveRoutes::choose(const Platform& platform, Router& router, const Address& address) const {
  const std::vector<Route>& routes = routes_for(router, address);
  return routes.empty() ? nullptr
                        : &conditions_.path.choose(platform, routes, address.size, address.software);
}

const Route* LiveRoutes::over_classes(const Route* route, const Address& address) {
  if (classes_ == nullptr || route == nullptr) return route;
  const auto [entry, is_new] = class_routes_.try_emplace({route, address.copies}, *route);
  Route& wide = entry->second;
  if (!is_new) return &wide;
  wide.bundles = classes_;
  wide.copies = static_cast<double>(address.copies);
  wide.rate = wide.rate * wide.copies;
  for (Path& path : wide.paths) {
    for (Hop& hop : path.hops) hop.channel = classes_->first_of(hop.channel);
  }
  return &wide;
}

std::pair<const Route*, const Platform*> LiveRoutes::pacing_route(const Address& address) {
  const Route* healthy = over_classes(choose(healthy_platform_, healthy_, address), address);
  if (!at_start_ || !router_at_start_ || healthy == nullptr) return {healthy, &healthy_platform_};
  const Route* left = over_classes(choose(*at_start_, *router_at_start_, address), address);
  if (left != nullptr && exit_type(*at_start_, *left) != exit_type(healthy_platform_, *healthy))
    return {left, &*at_start_};
  return {healthy, &healthy_platform_};
}

void LiveRoutes::schedule_events(components::ComponentNetwork& network) {
  for (const LinkEvent& event : conditions_.events.links)
    clock_.at(event.at, [this, &network] { apply_due_events(network); });
}

void LiveRoutes::apply_due_events(components::ComponentNetwork& network) {
  const std::span<const LinkEvent> rest = std::span(conditions_.events.links).subspan(events_applied_);
  const std::span<const LinkEvent> due(rest.begin(),
                                       std::ranges::upper_bound(rest, clock_.now(), {}, &LinkEvent::at));
  if (due.empty() || !changing_) return;
  std::vector<std::size_t> links;
  for (const LinkEvent& event : due) links.push_back(event.link);
  network.change_links(links, [&, &platform = *changing_] {
    for (const LinkEvent& event : due) platform.set_health(event.link, event.live, event.speed);
    events_applied_ += due.size();
    if (!changed_) changed_.emplace(platform, healthy_.bundles());
    changed_->forget();
  });
}

const Route* LiveRoutes::find(const Address& address) {
  const std::vector<Route>& routes = routes_for(changed_ ? *changed_ : healthy_, address);
  if (routes.empty()) return nullptr;
  const Route& route = conditions_.path.choose(platform_, routes, address.size, address.software);
  if (const std::optional<PathCrossover> crossover =
          first_choice_ ? std::nullopt : path_crossover(platform_, routes, address.software)) {
    first_choice_ = {address.from,    address.to,       crossover->fast,
                     crossover->slow, crossover->bytes, exit_type(platform_, route) != crossover->fast};
  }
  return over_classes(&route, address);
}

const Route* LiveRoutes::require(const Address& address) {
  if (const Route* route = find(address)) return route;
  const auto restores = [&](const LinkEvent& event) {
    return event.live > platform_.channel(2 * event.link).live;
  };
  if (std::ranges::none_of(std::span(conditions_.events.links).subspan(events_applied_), restores))
    fail_without_route(address);
  return nullptr;
}

void LiveRoutes::fail_without_route(const Address& address) const {
  const std::string& from = platform_.device(address.from).name;
  const std::string& to = platform_.device(address.to).name;
  std::vector<std::string> down;
  for (ChannelId id = 0; id < 2 * platform_.links().size(); id += 2) {
    const Channel& channel = platform_.channel(id);
    if (channel.live == 0)
      down.push_back(platform_.device(channel.from).name + " - " + platform_.device(channel.to).name);
  }
  if (down.empty()) {
    reject(address.written_at != nullptr ? *address.written_at : Location(),
           fmt::format("no links lead from '{}' to '{}' this way; add a link, or change 'via'", from, to));
  }
  // Data may first need the lost route much later, so the time is that of the fault.
  Seconds since;
  for (const LinkEvent& event : std::span(conditions_.events.links).first(events_applied_)) {
    if (event.live == 0 && platform_.channel(2 * event.link).live == 0) since = event.at;
  }
  const std::string what = address.tree ? fmt::format("no switch joins {} to all of its group", from)
                                        : fmt::format("{} cannot reach {}", from, to);
  throw Error(ExitStatus::cannot_finish, fmt::format("partition at {}: {}, and no link returns. Down: {}.",
                                                     to_text(since), what, join_some(down, 8)));
}

}  // namespace icsim
