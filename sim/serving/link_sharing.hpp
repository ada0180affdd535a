// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <unordered_map>

#include "icsim/platform/tiers.hpp"
#include "icsim/serving/side_runs.hpp"

namespace icsim::serving {

/// Knows what other traffic lies on the links of each instance whose steps are remembered.
///
/// A link is *contested* if that traffic and a step at its peak together offer more than the link carries. A
/// step waits for all its ranks, so only its most contested link counts. The instance's *contention* is the
/// tier of that link, and the other traffic's load there in sixteenths, or above 1 in powers of two up to 4.
class LinkSharing {
 public:
  struct Contention {
    Tier tier;
    long load = 0;
    /// This traffic has the largest part in it.
    std::string cause;

    auto operator<=>(const Contention&) const = default;
  };

  /// One instance. It must not move once it has joined.
  struct Tenant {
    struct Offered {
      int count = 0;
      double load = 0;
      /// This part is in the run's network, and so must feel the steps.
      double live = 0;
    };

    /// These are by bundle, as in InstanceClass::footprint.
    std::map<ChannelId, double> peaks;
    std::function<void()> on_change;

    std::vector<const Traffic*> traffic;
    std::map<ChannelId, Offered> offered;
    std::unordered_map<ChannelId, Seconds> background_load_until;
    /// Its own steps put this on the links that other instances can contest.
    Traffic steps{"other instances"};
    std::optional<std::vector<ChannelId>> contestable;
  };

  explicit LinkSharing(const RunContext& context) : context_(context) {}

  void join(Tenant& tenant);
  /// The traffic must last until it is removed.
  void add(const Traffic& traffic) { change(traffic, nullptr, 1); }
  void remove(const Traffic& traffic) { change(traffic, nullptr, -1); }
  /// Gives how often live traffic has been added to one of its links that other live traffic was filling.
  std::size_t crowdings_of(const Traffic& traffic);
  static std::optional<ChannelLoad> most_contested(const Tenant& tenant);
  std::optional<Contention> contention_of(const Tenant& tenant) const;
  /// Gives the traffic that makes up that contention.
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

/// Describes transfers that start together. They must outlast the traffic.
Traffic traffic_of(const RunContext& context, std::string name, std::span<const Transfer> transfers,
                   SoftwareCost software);
Address address_of(const Transfer& transfer, SoftwareCost software);

}  // namespace icsim::serving
