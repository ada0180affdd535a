// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/conditions.hpp"
#include "icsim/engine/task_outcome.hpp"
#include "icsim/network/components/component_network.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// The ends of a message, and what else decides its route.
struct Address {
  DeviceId from = 0;
  DeviceId to = 0;
  Bytes size;
  SoftwareCost software = SoftwareCost::none;
  /// If not null, these are all the devices on its way, or with a `tree` the group whose head is `from`.
  const std::vector<DeviceId>* devices = nullptr;
  std::optional<Tree> tree;
  /// This is blamed if the platform has no route for it.
  const Location* written_at = nullptr;
};

/// Finds routes on the links as they are at the present time of a run, and applies the link events.
class LiveRoutes {
 public:
  /// `healthy` is the platform's own router, which serves until the first event.
  LiveRoutes(const Platform& platform, Router& healthy, const Conditions& conditions, Clock& clock);

  /// Has the clock apply each event, with the network's streams recalled around it.
  void schedule_events(components::ComponentNetwork& network);

  /// Gives null if there is no route now.
  const Route* find(const Address& address);
  /// Does the same, but ends the run if no link returns that could bring a route.
  const Route* require(const Address& address);

  /// Keeps a route that the router did not find for as long as those that it did.
  const Route& keep(Route route) { return kept_.emplace_back(std::move(route)); }

  /// It routes on the healthy platform, which is what software plans for.
  Router& healthy_router() { return healthy_; }
  /// It has the links' present health.
  const Platform& platform() const { return platform_; }
  /// This grows with each event, after which earlier routes are out of date.
  std::size_t version() const { return events_applied_; }
  const std::optional<PathResult>& first_choice() const { return first_choice_; }

 private:
  void apply_due_events(components::ComponentNetwork& network);
  [[noreturn]] void fail_without_route(const Address& address) const;

  /// The platform is copied only if events change it.
  std::optional<Platform> changing_;
  const Platform& platform_;
  const Conditions& conditions_;
  Clock& clock_;
  Router& healthy_;
  std::optional<Router> changed_;
  std::deque<Route> kept_;
  std::size_t events_applied_ = 0;
  std::optional<PathResult> first_choice_;
};

/// Says where the time of a message went, given how long the worst link on its way stalled.
TimeSplit split_message_time(Seconds elapsed, Seconds overhead, const Route& route, const Stream& stream,
                             Seconds stalled);

}  // namespace icsim
