#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/engine/critical_traffic.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim {
namespace {

/// Says whether a buffer keeps up with a faster or a shorter link by itself, as one does that is left out or
/// given in BDPs.
bool buffer_follows_bdp(const Platform& platform, const Channel& channel) {
  const BufferSpec given = platform.device(channel.to).buffer.value_or(channel.spec->buffer);
  return given.kind != BufferSpec::Kind::bytes && channel.pool == Bytes();
}

Seconds with_more_credit(const Demand& demand, double factor) {
  return std::max(demand.busy, demand.total / factor);
}

/// Gives the --set that doubles the one rate cap that binds. It is empty if several bind, or inside
/// `concurrent`.
std::string cap_assignment(const FinishedRun& run) {
  std::vector<std::string> binding;
  std::size_t entry = 0;
  for (TaskId id = 0; id < run.program.tasks.size() && run.program.parts.empty(); ++id) {
    const auto* transfer = std::get_if<Transfer>(&run.program.tasks[id].work);
    if (transfer == nullptr || !transfer->is_listed) continue;
    if (transfer->rate && run.records[id].end > run.result.time * 0.75)
      binding.push_back(
          fmt::format("workload.transfers.{}.rate={}GB/s", entry, transfer->rate->value() * 2e-9));
    ++entry;
  }
  return binding.size() == 1 ? binding.front() : "";
}

/// Gives the share of a channel's sub-links that worked, on average over the run.
double working_share(const FinishedRun& run, ChannelId id) {
  const auto count = static_cast<double>(run.platform.channel(id).count);
  double live = count;
  double share = 1;
  for (const LinkEvent& event : run.conditions.events.links) {
    if (event.link != id / 2 || event.at >= run.result.time) continue;
    const double before = std::exchange(live, static_cast<double>(event.live));
    share += (live - before) / count * (1 - event.at / run.result.time);
  }
  return share;
}

/// Gives the speed at which a fault kept a channel for most of the run, or else 1.
double usual_speed(const FinishedRun& run, ChannelId id) {
  for (const Events::Fault* fault : worst_faults(run)) {
    if (fault->speed > 0 && std::ranges::binary_search(fault->links, id / 2) &&
        time_under(*fault, {}, run.result.time) > run.result.time / 2)
      return fault->speed;
  }
  return 1;
}

class NetworkReliefs {
 public:
  NetworkReliefs(const FinishedRun& run, Router& router)
      : run_(run), platform_(run.platform), traffic_(critical_traffic(run, router)) {
    for (const CriticalTraffic& traffic : traffic_) {
      split_ += traffic.split;
      moving_ += traffic.moving;
    }
    for (ChannelId id = 0; id < platform_.channels().size(); ++id)
      types_.try_emplace(platform_.channel(id).spec->type, LinkClass{id, id});
    for (const ChannelUse& use : run.result.channels) note(use);
  }

  std::vector<Relief> all() && {
    add_latency();
    add_channels();
    add_caps();
    add_congestion_control();
    for (const LinkSpec& spec : platform_.link_types()) {
      if (!types_.contains(spec.type)) continue;
      add_bandwidth(spec.type, fmt::format("double {} bandwidth", spec.type),
                    scale_assignment("bandwidth", platform_.scale().bandwidth, spec.type, 2));
      add_buffers(spec.type);
    }
    if (types_.contains(""))
      add_bandwidth("", "double drain rates",
                    scale_assignment("drain_rate", platform_.scale().drain_rate, 2));
    add_pools();
    add_faults();
    for (Relief& relief : reliefs_) {
      if (relief.limit.channel != no_index) relief.limit.working = working_share(run_, relief.limit.channel);
    }
    return std::move(reliefs_);
  }

 private:
  /// A relief for a type of link names one of these channels.
  struct LinkClass {
    ChannelId busiest = 0;
    ChannelId most_stalled = 0;
    Seconds busy;
    /// These are the stalls of `most_stalled`. Those for its own buffer rank first, and then all of them.
    std::pair<Seconds, Seconds> stalls;
  };

  void note(const ChannelUse& use) {
    LinkClass& like = types_.at(platform_.channel(use.channel).spec->type);
    if (use.busy > like.busy) std::tie(like.busiest, like.busy) = std::pair(use.channel, use.busy);
    if (const std::pair stalls(use.stalled_by_buffer(), use.stalled); stalls > like.stalls)
      std::tie(like.most_stalled, like.stalls) = std::pair(use.channel, stalls);
  }

  Seconds saving(const std::string* type, const Easing& ease) const {
    Seconds sum;
    for (const CriticalTraffic& traffic : traffic_) sum += traffic.saving(type, ease);
    return sum;
  }

  /// Gives the saving from more credit, which can give back only the stalls.
  Seconds credit_saving(const std::string* type, const Easing& ease) const {
    return std::min(saving(type, ease), split_[Activity::stall]);
  }

  /// Gives the most that a relief can save. Twice the resource at best halves the communication, and ends its
  /// stalls.
  Seconds most() const { return (split_[Activity::startup] + moving_ + split_[Activity::stall]) / 2; }

  /// Gives the channel of a type that the critical path needed for longest.
  ChannelId busiest(const std::string& type) const {
    Demand longest{types_.at(type).busiest};
    for (const CriticalTraffic& traffic : traffic_) {
      const auto found = traffic.demands.find(type);
      if (found != traffic.demands.end() && found->second.front().total > longest.total)
        longest = found->second.front();
    }
    return longest.channel;
  }

  void add_latency() {
    const Seconds of_credit = credit_saving(nullptr, [&](const Demand& demand) {
      return with_more_credit(demand,
                              buffer_follows_bdp(platform_, platform_.channel(demand.channel)) ? 1 : 2);
    });
    reliefs_.push_back({{Limit::Kind::latency},
                        "halve α (software overhead and latencies)",
                        scale_assignment("alpha", platform_.scale().alpha, 0.5),
                        split_[Activity::startup] / 2 + of_credit,
                        most()});
  }

  Relief sender_relief(bool of_transfers, Relief relief) const {
    for (const CriticalTraffic& traffic : traffic_) {
      if (traffic.is_of_transfers != of_transfers) continue;
      relief.saving += traffic.saving(nullptr, {}, 2);
      relief.most += traffic.split.total() / 2;
    }
    return relief;
  }

  void add_channels() {
    const auto is_collective = [](const Task& task) { return std::holds_alternative<Collective>(task.work); };
    if (run_.conditions.stack == Stack::ideal || std::ranges::none_of(run_.program.tasks, is_collective))
      return;
    const std::vector<ChannelUse>& uses = run_.result.channels;
    const ChannelId link =
        uses.empty() ? no_index : std::ranges::max_element(uses, {}, &ChannelUse::busy)->channel;
    reliefs_.push_back(sender_relief(false, {{Limit::Kind::channels, link},
                                             "double the rate of NCCL's channels",
                                             scale_assignment("channels", platform_.scale().channels, 2)}));
  }

  void add_caps() {
    const Relief relief =
        sender_relief(true, {{Limit::Kind::sender_rate}, "double the transfer's rate", cap_assignment(run_)});
    if (relief.saving > Seconds()) reliefs_.push_back(relief);
  }

  /// Gives the time for which data moved while even the busiest link of a type had none to send.
  Seconds idle_while_moving(const std::string& type) const {
    return std::max(Seconds(), split_[Activity::wire] + split_[Activity::stall] - types_.at(type).busy);
  }

  void add_congestion_control() {
    if (!platform_.has_congestion_control() || run_.conditions.fidelity != Fidelity::packet) return;
    for (const auto& [type, like] : types_) {
      if (!platform_.channel(like.busiest).spec->dcqcn || like.busy == Seconds()) continue;
      reliefs_.push_back({{Limit::Kind::congestion_control, like.busiest},
                          "turn congestion control off",
                          "platform.cluster.network.congestion_control=none",
                          idle_while_moving(type),
                          idle_while_moving(type)});
    }
  }

  /// Gives a demand's total on a faster link. A buffer that stays as it is lets that link send no more than a
  /// window in each round trip.
  Seconds with_faster_link(const Demand& demand, double factor) const {
    const Channel& channel = platform_.channel(demand.channel);
    if (!channel.buffer || buffer_follows_bdp(platform_, channel)) return demand.total / factor;
    if (demand.total > demand.busy * 1.02) return demand.total;
    return demand.busy / std::clamp(*channel.window() / channel.bdp(), 1.0, factor);
  }

  /// Says whether the run left a route by this type of link unused, although that route is the cheaper one
  /// for some sizes.
  bool was_passed_over(const std::string& type) const {
    const std::optional<PathResult>& path = run_.result.path;
    return path && path->crossover_bytes > 0 && !path->slow_was_taken && type == path->slow;
  }

  /// Gives the most that a faster type of link can save. A few links of one type may follow each other, and a
  /// small message's time on them counts as start-up.
  Seconds most_by_bandwidth(const std::string& type) const {
    if (was_passed_over(type)) return most();
    const Seconds busy = types_.at(type).busy;
    return busy > Seconds() ? std::min(most(), split_[Activity::startup] / 2 + busy * 2) : Seconds();
  }

  void add_bandwidth(const std::string& type, std::string change, std::string set) {
    const ChannelId channel = busiest(type);
    reliefs_.push_back(
        {{.kind = Limit::Kind::bandwidth, .channel = channel, .speed = usual_speed(run_, channel)},
         std::move(change),
         std::move(set),
         saving(&type, [&](const Demand& demand) { return with_faster_link(demand, 2); }),
         most_by_bandwidth(type)});
  }

  /// Gives the easing that doubles the channels' pools, or else their own buffers.
  Easing doubling(bool of_pools) const {
    return [this, of_pools](const Demand& demand) {
      const Channel& channel = platform_.channel(demand.channel);
      if (!channel.buffer) return demand.total;
      return with_more_credit(demand,
                              1 + (of_pools ? channel.pool : *channel.own_buffer()) / *channel.buffer);
    };
  }

  /// Gives the most that larger buffers can save, which is no more than the links stalled.
  Seconds most_by_credit(Seconds stalled) const {
    return std::min(most(), std::max(stalled, stalled > Seconds() ? split_[Activity::stall] : Seconds()));
  }

  void add_buffers(const std::string& type) {
    const LinkClass& like = types_.at(type);
    const ChannelUse* use = run_.result.use_of(like.most_stalled);
    const Seconds run_dry = may_run_dry(platform_.channel(like.most_stalled)) && use != nullptr
                                ? std::min({idle_while_moving(type), use->stalled, split_[Activity::stall]})
                                : Seconds();
    reliefs_.push_back({{Limit::Kind::buffer, like.most_stalled},
                        fmt::format("double {} buffers", type),
                        scale_assignment("buffer", platform_.scale().buffer, type, 2),
                        std::max(credit_saving(&type, doubling(false)), run_dry),
                        most_by_credit(use != nullptr ? use->stalled : Seconds())});
  }

  void add_pools() {
    const ChannelUse* worst = nullptr;
    for (const ChannelUse& use : run_.result.channels) {
      if (platform_.channel(use.channel).pool > Bytes() && (worst == nullptr || use.stalled > worst->stalled))
        worst = &use;
    }
    if (worst == nullptr) return;
    reliefs_.push_back({{Limit::Kind::buffer, worst->channel},
                        "double buffer pools",
                        scale_assignment("buffer_pool", platform_.scale().buffer_pool, 2),
                        credit_saving(nullptr, doubling(true)),
                        most_by_credit(worst->stalled)});
  }

  ChannelId busiest(const Events::Fault& fault) const {
    Demand longest{2 * fault.links.front()};
    for (const std::size_t link : fault.links) {
      for (const ChannelId id : {2 * link, 2 * link + 1}) {
        const ChannelUse* use = run_.result.use_of(id);
        if (use != nullptr && use->busy > longest.busy) longest = {id, use->busy};
      }
    }
    return longest.channel;
  }

  std::string name_links(const Events::Fault& fault) const {
    const std::string first = platform_.channel_name(busiest(fault));
    return fault.links.size() == 1 ? first : fmt::format("{} and {} more", first, fault.links.size() - 1);
  }

  void add_slowed_link(const Events::Fault& fault) {
    const double slowed_share = time_under(fault, {}, run_.result.time) / run_.result.time;
    const double left = 1 - slowed_share * (1 - fault.speed / fault.eased_speed());
    const Easing ease = [&](const Demand& demand) {
      return demand.total * (std::ranges::binary_search(fault.links, demand.channel / 2) ? left : 1);
    };
    reliefs_.push_back(
        {{.kind = Limit::Kind::bandwidth, .channel = busiest(fault), .speed = fault.speed},
         fmt::format("raise the speed of {} to {}", name_links(fault), percent(fault.eased_speed())),
         fault.set,
         saving(nullptr, ease),
         most()});
  }

  void add_faults() {
    const Seconds lost =
        split_[Activity::wire] + split_[Activity::stall] + split_[Activity::waiting] - moving_;
    for (const Events::Fault* fault : worst_faults(run_)) {
      if (fault->links.empty()) continue;
      if (fault->speed > 0) {
        add_slowed_link(*fault);
        continue;
      }
      const Seconds down = time_under(*fault, {}, run_.result.time);
      const Seconds given_back = time_under(*fault, (fault->from + fault->until) / 2, run_.result.time);
      reliefs_.push_back({{Limit::Kind::outage, busiest(*fault)},
                          "halve the outage of " + name_links(*fault),
                          fault->set,
                          given_back * std::clamp(lost / down, 0.0, 1.0),
                          given_back});
    }
  }

  const FinishedRun& run_;
  const Platform& platform_;
  std::vector<CriticalTraffic> traffic_;
  TimeSplit split_;
  Seconds moving_;
  std::map<std::string, LinkClass> types_;
  std::vector<Relief> reliefs_;
};

}  // namespace

std::vector<Relief> network_reliefs(const FinishedRun& run, Router& router) {
  return NetworkReliefs(run, router).all();
}

}  // namespace icsim
