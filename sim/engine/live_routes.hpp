// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/collective/layout.hpp"
#include "icsim/engine/conditions.hpp"
#include "icsim/engine/task_outcome.hpp"
#include "icsim/network/components/component_network.hpp"
#include "icsim/platform/router.hpp"

namespace icsim {

/// An address holds the ends of a message, and whatever else decides its route.
struct Address {
  DeviceId from = 0;
  DeviceId to = 0;
  Bytes size;
  SoftwareCost software = SoftwareCost::none;
  /// Unless this is null, it lists all the devices on the way. With a `tree` it lists the group whose head is
  /// `from`.
  const std::vector<DeviceId>* devices = nullptr;
  std::optional<Tree> tree;
  /// An error points to this place in the input if the platform has no route for the message.
  const Location* written_at = nullptr;
  /// The address stands for this many like messages, each of `size`.
  std::size_t copies = 1;
  /// The message's bytes are dealt over this many connections.
  std::size_t connections = 1;
};

/// Models routing under faults. It applies the link events, and finds routes on the links as they are at the
/// present time of a run. At each event the network recalls its streams, whose unsent bytes go out again on
/// new routes. The time that a real fabric needs to detect a fault and converge is omitted.
class LiveRoutes {
 public:
  /// `healthy` is the platform's own router, which serves until the first event. If `classes` are given, the
  /// hops of all routes are those classes.
  LiveRoutes(const Platform& platform, Router& healthy, const Conditions& conditions, Clock& clock,
             const Bundles* classes);

  /// Has the clock apply each event, with the network's streams recalled around it.
  void schedule_events(components::ComponentNetwork& network);

  /// Gives a message's route, or null if there is none now.
  const Route* find(const Address& address);
  /// Gives the route as `find` does, but ends the run if there is none and no later event restores a link.
  const Route* require(const Address& address);

  Router& healthy_router() { return healthy_; }
  /// Gives the layout that NCCL finds when it starts, which lacks the links that are down at time 0. `gpus`
  /// holds one or more copies of a group of `ranks` ranks. The copies share one plan, so the layout is that
  /// of the worst hit.
  Layout survey(std::span<const DeviceId> gpus, std::size_t ranks, std::size_t island_size);
  bool starts_with_faults() const { return at_start_.has_value(); }
  /// Gives the route that a sender sets its pace by, and its platform: the healthy one, unless the faults of
  /// time 0 leave only another type of link. The route is null if there is none.
  std::pair<const Route*, const Platform*> pacing_route(const Address& address);
  /// Gives the platform with its links' present health.
  const Platform& platform() const { return platform_; }
  /// Gives a number that grows with each event. Routes that were found under an earlier number are out of
  /// date.
  std::size_t version() const { return events_applied_; }
  const std::optional<PathResult>& first_choice() const { return first_choice_; }

 private:
  Layout survey_one(const std::vector<DeviceId>& gpus, std::size_t island_size);
  const Route* choose(const Platform& platform, Router& router, const Address& address) const;
  const Route* over_classes(const Route* route, const Address& address);
  void apply_due_events(components::ComponentNetwork& network);
  [[noreturn]] void fail_without_route(const Address& address) const;

  /// The platform is copied only if events change it.
  std::optional<Platform> changing_;
  const Platform& platform_;
  const Conditions& conditions_;
  Clock& clock_;
  const Platform& healthy_platform_;
  Router& healthy_;
  /// These exist only if there are faults at time 0.
  std::optional<Platform> at_start_;
  std::optional<Router> router_at_start_;
  std::optional<Router> changed_;
  const Bundles* classes_;
  std::map<std::pair<const Route*, std::size_t>, Route> class_routes_;
  std::size_t events_applied_ = 0;
  std::optional<PathResult> first_choice_;
};

/// Gives the *bundles*, which are sets of like next hops, that hold for a whole run. They leave out every
/// link that an event touches.
Bundles bundles_for(const Platform& platform, const Program& program, const Events& events);

/// Says where the time of a message went, given what held it up on its way.
TimeSplit split_message_time(Seconds elapsed, Seconds overhead, const Route& route, const Stream& stream,
                             const Delivery& delivery);
/// Gives the root off its own route that a message is a victim of, if its stalls there explain most of the
/// time that it lost. Its other stalls may be longer and yet harmless, as when a fast link waits for a slower
/// one.
std::size_t harmful_root(const Delivery& delivery, const TimeSplit& split);

}  // namespace icsim
