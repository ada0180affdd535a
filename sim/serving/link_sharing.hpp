// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <unordered_map>

#include "icsim/platform/tiers.hpp"
#include "icsim/serving/side_runs.hpp"

namespace icsim::serving {

/// Models how an instance whose steps are remembered shares its links with other traffic. It knows each
/// traffic only by its *load*, which is the share of a link's rate that it offers, and omits its bursts.
///
/// A link is *contested* if the other traffic's load and a step's peak load add up to more than the link
/// carries. A step waits for all its ranks, so only its most contested link counts. The instance's
/// *contention* is the tier of that link and the other traffic's load there, rounded to sixteenths, or above
/// 1 to a power of two up to 4. For example, a load of 0.3 counts as 5 sixteenths.
class LinkSharing {
 public:
  struct Contention {
    Tier tier;
    long load = 0;
    /// This names the traffic that has the largest part in the load.
    std::string cause;

    auto operator<=>(const Contention&) const = default;
  };

  /// A tenant is one instance. It must stay at its address once it has joined.
  struct Tenant {
    struct Offered {
      int count = 0;
      double load = 0;
      /// This part of the load is *live*: it moves in the run's network, and so must feel the steps.
      double live = 0;
    };

    /// These are the steps' peak loads, as InstanceClass::footprint gives them, keyed by bundle.
    std::map<ChannelId, double> peaks;
    std::function<void()> on_change;

    std::vector<const Traffic*> traffic;
    std::map<ChannelId, Offered> offered;
    std::unordered_map<ChannelId, Seconds> background_load_until;
    /// The tenant's own steps put this traffic on the links that other instances can contest.
    Traffic steps{"other instances"};
    std::optional<std::vector<ChannelId>> contestable;
  };

  explicit LinkSharing(const RunContext& context) : context_(context) {}

  void join(Tenant& tenant);
  /// Adds live traffic, which must last until it is removed.
  void add(const Traffic& traffic) { change(traffic, nullptr, 1); }
  void remove(const Traffic& traffic) { change(traffic, nullptr, -1); }
  /// Counts how often live traffic has been added to one of this traffic's links while other live traffic was
  /// filling it.
  std::size_t crowdings_of(const Traffic& traffic);
  static std::optional<ChannelLoad> most_contested(const Tenant& tenant);
  std::optional<Contention> contention_of(const Tenant& tenant) const;
  /// Gives the traffic that makes up a tenant's contention.
  static std::vector<const Traffic*> rivals_of(const Tenant& tenant);

  /// Gives the share of a step's time for which a channel sends.
  using StepLoad = std::function<double(ChannelId)>;
  void show_to_other_instances(Tenant& tenant, const StepLoad& load_of);
  void show_to_live_traffic(Tenant& tenant, const StepLoad& load_of, Seconds time_left, TaskId task);

  void deduct_background_load(std::vector<ChannelUse>& channels) const {
    background_load_.deduct(context_, channels);
  }
  Seconds background_load_time(ChannelId channel) const {
    return background_load_.sent_on(context_, channel).busy;
  }

 private:
  void change(const Traffic& traffic, const Tenant* owner, int sign);

  const RunContext& context_;
  std::unordered_map<ChannelId, std::vector<Tenant*>> tenants_;
  std::unordered_map<ChannelId, double> live_loads_;
  std::unordered_map<ChannelId, std::size_t> crowdings_;
  BackgroundLoad background_load_;
};

/// Describes transfers that start together as one traffic. The transfers must outlast it.
Traffic traffic_of(const RunContext& context, std::string name, std::span<const Transfer> transfers,
                   SoftwareCost software);
Address address_of(const Transfer& transfer, SoftwareCost software);

}  // namespace icsim::serving
