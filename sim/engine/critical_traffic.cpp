#include "icsim/engine/critical_traffic.hpp"

#include <algorithm>
#include <set>

namespace icsim {
namespace {

constexpr double norm_power = 4;
/// A real stack that is held back by a link keeps it busy for about this share of the time.
constexpr double usual_link_efficiency = 0.8;

double weigh(Seconds time) { return std::pow(time.value(), norm_power); }

Seconds longest_after(const std::vector<Demand>& demands, const Easing& ease) {
  Seconds longest;
  for (const Demand& demand : demands) {
    if (demand.total <= longest) break;
    longest = std::max(longest, ease(demand));
  }
  return longest;
}

/// Gives each channel's demand. A link's counters are those of its mean sub-link, so they are corrected for
/// dead sub-links and for a shared duplex rate, which both hide its load.
std::vector<Demand> demands_of(const FinishedRun& run) {
  std::map<std::size_t, std::size_t> live;
  for (const LinkEvent& event : run.conditions.events.links) {
    if (event.at < run.result.time) live[event.link] = event.live;
  }
  std::vector<Demand> demands;
  for (const ChannelUse& use : run.result.channels) {
    const Channel& channel = run.platform.channel(use.channel);
    const auto health = live.find(use.channel / 2);
    const double crowding = health != live.end() && health->second > 0
                                ? static_cast<double>(channel.count) / static_cast<double>(health->second)
                                : 1;
    Seconds busy = use.busy;
    const std::optional<Rate> duplex = channel.spec->duplex_bandwidth;
    if (const ChannelUse* back = duplex ? run.result.use_of(Platform::opposite(use.channel)) : nullptr)
      busy = std::max(busy, (use.busy + back->busy) * (channel.spec->bandwidth / *duplex));
    demands.push_back({use.channel, busy * crowding, (busy + use.stalled_by_buffer()) * crowding});
  }
  return demands;
}

/// Sorts the communication of the critical path into its three kinds.
class TrafficSorter {
 public:
  explicit TrafficSorter(const FinishedRun& run) : run_(run) {
    transfers_.is_of_transfers = true;
    for (const TaskId id : run.path) {
      const auto& work = run.program.tasks[id].work;
      if (const auto* transfer = std::get_if<Transfer>(&work)) add(*transfer, run.records[id]);
      if (const auto* collective = std::get_if<Collective>(&work)) add(*collective, run.records[id]);
    }
  }

  std::vector<CriticalTraffic> finish(Router& router) {
    const std::set<std::string> local_types = types_inside_a_domain(router);
    for (Demand demand : demands_of(run_)) {
      const std::string& type = run_.platform.channel(demand.channel).spec->type;
      if (transfer_channels_.contains(demand.channel)) transfers_.demands[type].push_back(demand);
      if (local_.moving > Seconds() && (local_types.empty() || local_types.contains(type))) {
        local_.demands[type].push_back(demand);
        // The load that the collectives inside a domain can account for is not charged to the others too.
        const double rest = demand.total > local_.moving ? 1 - local_.moving / demand.total : 0;
        demand = {demand.channel, demand.busy * rest, demand.total * rest};
      }
      if (remote_.moving > Seconds()) remote_.demands[type].push_back(demand);
    }
    std::vector<CriticalTraffic> all{std::move(transfers_), std::move(local_), std::move(remote_)};
    for (CriticalTraffic& traffic : all) {
      for (auto& [type, demands] : traffic.demands)
        std::ranges::stable_sort(demands, std::greater(), &Demand::total);
    }
    return all;
  }

 private:
  static Seconds moving_time(const TaskRecord& record) {
    return record.split[Activity::wire] + record.split[Activity::stall];
  }

  /// Adds a transfer, which depends on the links of its route and on those that stall them.
  void add(const Transfer& transfer, const TaskRecord& record) {
    transfers_.split += record.split;
    transfers_.moving += moving_time(record);
    if (transfer.rate) transfers_.by_senders += std::min(transfer.size / *transfer.rate, moving_time(record));
    if (record.route == nullptr || !routes_.insert(record.route).second) return;
    for (const Path& path : record.route->paths) {
      for (const Hop& hop : path.hops) {
        if (bundles_.insert(hop.channel).second)
          record.route->bundles->for_each_member(hop.channel, [this](ChannelId id) { depend_on(id); });
      }
    }
  }

  void depend_on(ChannelId id) {
    transfer_channels_.insert(id);
    const ChannelUse* use = run_.result.use_of(id);
    if (use != nullptr && !use->causes.empty()) transfer_channels_.insert(use->causes.front().root);
  }

  void add(const Collective& collective, const TaskRecord& record) {
    const std::vector<DeviceId>& group = run_.program.groups[collective.group];
    const DeviceId first = group.front();
    const DeviceId last = group[group.size() / collective.copies - 1];
    const bool is_local = run_.platform.device(first).domain == run_.platform.device(last).domain;
    if (is_local && first != last) local_pair_ = {first, last};
    CriticalTraffic& traffic = is_local ? local_ : remote_;
    const bool is_nccl = run_.conditions.stack != Stack::ideal && !collective.exchanges_tokens;
    const Seconds by_nccl = traffic.moving * traffic.nccl_share + (is_nccl ? moving_time(record) : Seconds());
    traffic.split += record.split;
    traffic.moving += moving_time(record);
    if (traffic.moving > Seconds()) traffic.nccl_share = by_nccl / traffic.moving;
  }

  /// Gives the types of link inside an NVLink domain, or none if the links need not be told apart.
  std::set<std::string> types_inside_a_domain(Router& router) const {
    if (!local_pair_ || remote_.moving == Seconds()) return {};
    const std::vector<Route>& routes = router.between(local_pair_->first, local_pair_->second);
    if (routes.empty()) return {};
    std::set<std::string> types;
    for (const Hop& hop : std::ranges::max_element(routes, {}, &Route::rate)->paths.front().hops)
      types.insert(run_.platform.channel(hop.channel).spec->type);
    return types;
  }

  const FinishedRun& run_;
  CriticalTraffic transfers_;
  CriticalTraffic local_;
  CriticalTraffic remote_;
  std::set<const Route*> routes_;
  std::set<ChannelId> bundles_;
  std::set<ChannelId> transfer_channels_;
  std::optional<std::pair<DeviceId, DeviceId>> local_pair_;
};

/// Takes outages out of the time in which data moved. They get the time that links were down, as far as even
/// the busiest link cannot account for it.
void leave_out_outages(const FinishedRun& run, std::vector<CriticalTraffic>& all) {
  Seconds down;
  for (const Events::Fault* fault : worst_faults(run))
    down += fault->speed == 0 ? time_under(*fault, {}, run.result.time) : Seconds();
  for (CriticalTraffic& traffic : all) {
    // Data that had no route at all has counted its time as waiting.
    down -= std::min(down, traffic.split[Activity::waiting]);
    const Seconds needed = std::max(traffic.longest_demand(), traffic.by_senders);
    const Seconds lost = std::clamp(traffic.moving - needed, Seconds(), down);
    traffic.moving -= lost;
    down -= lost;
  }
}

/// Gives the time that NCCL channels need, which is taken to be whatever neither the links nor their stalls
/// explain.
Seconds time_of_channels(const CriticalTraffic& traffic) {
  double rest = weigh(std::max(Seconds(), traffic.moving - traffic.split[Activity::stall]));
  for (const auto& [type, demands] : traffic.demands)
    rest -= weigh(demands.front().total / usual_link_efficiency);
  return Seconds(std::pow(std::max(0.0, rest), 1 / norm_power)) *
         (usual_link_efficiency * traffic.nccl_share);
}

}  // namespace

Seconds CriticalTraffic::longest_demand() const {
  Seconds longest;
  for (const auto& [type, of_type] : demands) longest = std::max(longest, of_type.front().total);
  return longest;
}

Seconds CriticalTraffic::saving(const std::string* type, const Easing& ease, double sender_factor) const {
  double before = weigh(by_senders);
  double after = weigh(by_senders / sender_factor);
  for (const auto& [name, of_type] : demands) {
    const bool is_eased = ease && (type == nullptr || name == *type);
    before += weigh(of_type.front().total);
    after += weigh(is_eased ? longest_after(of_type, ease) : of_type.front().total);
  }
  return before > 0 ? moving * (1 - std::pow(after / before, 1 / norm_power)) : Seconds();
}

std::vector<CriticalTraffic> critical_traffic(const FinishedRun& run, Router& router) {
  std::vector<CriticalTraffic> all = TrafficSorter(run).finish(router);
  leave_out_outages(run, all);
  for (CriticalTraffic& traffic : all) {
    if (!traffic.is_of_transfers) traffic.by_senders = time_of_channels(traffic);
  }
  return all;
}

}  // namespace icsim
