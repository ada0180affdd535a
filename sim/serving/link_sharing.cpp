#include "icsim/serving/link_sharing.hpp"

#include <algorithm>
#include <cmath>

#include "icsim/core/lists.hpp"

namespace icsim::serving {
namespace {

/// A link that is offered less than this share of its rate does not fill for long enough to matter.
constexpr double full_load = 1.02;

/// Switches serve their inputs in turn, so a load above this on one link takes little more from a step.
constexpr double most_load = 4;

/// Rounds a load to 32nds. Like steps must give the same background load, so that the network's memo of
/// solutions recognises it.
double rounded(double load) { return std::min(1.0, std::round(load * 32) / 32); }

double load_on(const Traffic& traffic, ChannelId channel) {
  const auto found = std::ranges::find(traffic.loads, channel, &ChannelLoad::channel);
  return found != traffic.loads.end() ? found->load : 0;
}

Rate rate_of(const Transfer& transfer, const Route& route) {
  return std::min(route.rate, transfer.rate.value_or(route.rate));
}

}  // namespace

Address address_of(const Transfer& transfer, SoftwareCost software) {
  return {transfer.stops.front(),
          transfer.stops.back(),
          transfer.size,
          software,
          &transfer.stops,
          {},
          &transfer.at};
}

Traffic traffic_of(const RunContext& context, std::string name, std::span<const Transfer> transfers,
                   SoftwareCost software) {
  Traffic traffic{std::move(name)};
  Seconds latency;
  Seconds sending;
  // For each channel, this sums the load and the time that the transfers need of it.
  std::map<ChannelId, std::pair<double, Seconds>> sums;
  for (const Transfer& transfer : transfers) {
    const Route* route = context.routes.find(address_of(transfer, software));
    if (route == nullptr) continue;
    const Seconds alone = transfer.size / rate_of(transfer, *route);
    latency = std::max(latency, route->latency + route->software_overhead);
    sending = std::max(sending, alone);
    for (const auto& crossing : context.network.footprints().of(*route).crossings) {
      const Rate carried = context.routes.platform().channel(crossing.channel).payload_rate();
      const double load = rate_of(transfer, *route) / carried * static_cast<double>(crossing.share);
      auto& [all, needed] = sums[crossing.channel];
      all += load;
      sending = std::max(sending, needed += alone * load);
    }
  }
  for (const auto& [channel, sum] : sums) traffic.loads.push_back({channel, sum.first});
  traffic.duration = latency + sending;
  traffic.write = [&context, transfers, software](Seconds duration, Program& program) {
    for (Transfer transfer : transfers) {
      const Route* route = context.routes.find(address_of(transfer, software));
      if (route == nullptr) continue;
      transfer.size = rate_of(transfer, *route) * duration;
      program.tasks.push_back({.work = std::move(transfer)});
    }
  };
  return traffic;
}

void LinkSharing::join(Tenant& tenant) {
  for (const auto& [channel, peak] : tenant.peaks) tenants_[channel].push_back(&tenant);
}

void LinkSharing::change(const Traffic& traffic, const Tenant* owner, int sign) {
  std::vector<Tenant*> touched;
  for (const auto& [channel, load] : traffic.loads) {
    const double live = owner == nullptr ? sign * load : 0;
    if ((live_loads_[channel] += live) > std::max(1.0, load) * full_load && live > 0) ++crowdings_[channel];
    for (Tenant* tenant : tenants_[channel]) {
      if (tenant == owner) continue;
      Tenant::Offered& offered = tenant->offered[channel];
      offered = {offered.count + sign, offered.load + sign * load, offered.live + live};
      if (offered.count == 0) tenant->offered.erase(channel);
      find_or_append(touched, tenant);
    }
  }
  for (Tenant* tenant : touched) {
    std::erase(tenant->traffic, &traffic);
    if (sign > 0) tenant->traffic.push_back(&traffic);
    tenant->on_change();
  }
}

std::size_t LinkSharing::crowdings_of(const Traffic& traffic) {
  std::size_t sum = 0;
  for (const ChannelLoad& each : traffic.loads) sum += crowdings_[each.channel];
  return sum;
}

std::optional<ChannelLoad> LinkSharing::most_contested(const Tenant& tenant) {
  std::optional<ChannelLoad> worst;
  double most = full_load;
  for (const auto& [channel, offered] : tenant.offered) {
    const double both = tenant.peaks.at(channel) + offered.load;
    if (both <= most) continue;
    // Links in a row have about the same load, and rounding must not choose among them.
    most = both * 1.001;
    worst = {channel, offered.load};
  }
  return worst;
}

std::vector<const Traffic*> LinkSharing::rivals_of(const Tenant& tenant) {
  constexpr std::size_t most_rivals = 16;
  const ChannelId channel = most_contested(tenant).value_or(ChannelLoad()).channel;
  std::vector<const Traffic*> rivals;
  double load = 0;
  for (const Traffic* each : tenant.traffic) {
    if (load_on(*each, channel) == 0 || load >= most_load || rivals.size() == most_rivals) continue;
    load += load_on(*each, channel);
    rivals.push_back(each);
  }
  return rivals;
}

std::optional<LinkSharing::Contention> LinkSharing::contention_of(const Tenant& tenant) const {
  const std::optional<ChannelLoad> worst = most_contested(tenant);
  if (!worst) return std::nullopt;
  const long load = worst->load < 1 ? std::lround(worst->load * 16)
                                    : 16L << std::lround(std::log2(std::min(most_load, worst->load)));
  if (load == 0) return std::nullopt;
  const Traffic* largest = std::ranges::max(
      tenant.traffic, {}, [&](const Traffic* each) { return load_on(*each, worst->channel); });
  return Contention{tier_of(context_.platform, worst->channel), load, largest->name};
}

void LinkSharing::show_to_other_instances(Tenant& tenant, const StepLoad& load_of) {
  if (!tenant.contestable) {
    std::vector<ChannelId>& contestable = tenant.contestable.emplace();
    for (const auto& [channel, peak] : tenant.peaks) {
      double all = 0;
      for (const Tenant* sharer : tenants_.at(channel)) all += sharer->peaks.at(channel);
      if (all > full_load) contestable.push_back(channel);
    }
  }
  std::vector<ChannelLoad> loads;
  for (const ChannelId channel : *tenant.contestable) {
    if (const double own = rounded(load_of(channel)); own > 0) loads.push_back({channel, own});
  }
  if (std::ranges::equal(loads, tenant.steps.loads, {}, &ChannelLoad::load, &ChannelLoad::load)) return;
  change(tenant.steps, &tenant, -1);
  tenant.steps.loads = std::move(loads);
  change(tenant.steps, &tenant, 1);
}

void LinkSharing::show_to_live_traffic(Tenant& tenant, const StepLoad& load_of, Seconds time_left,
                                       TaskId task) {
  const Seconds now = context_.clock.now();
  std::vector<ChannelLoad> loads;
  for (const auto& [channel, offered] : tenant.offered) {
    if (offered.live <= 0 || offered.live + tenant.peaks.at(channel) <= full_load ||
        tenant.background_load_until[channel] > now)
      continue;
    if (const double own = rounded(load_of(channel)); own > 0 && offered.live + own > full_load)
      loads.push_back({channel, own});
  }
  if (loads.empty()) return;
  // The background load outlasts short traffic even at half its rate. Beside longer traffic each step renews
  // it.
  Seconds duration;
  for (const Traffic* each : tenant.traffic)
    duration = std::max(duration, each->duration * (2 * tenant.traffic.size()));
  if (duration > std::max(time_left, Seconds(5e-3))) duration = time_left;
  for (const ChannelLoad& each : loads)
    tenant.background_load_until[each.channel] = now + duration * (1 - 1e-6);
  background_load_.send(context_, loads, duration, task);
}

}  // namespace icsim::serving
