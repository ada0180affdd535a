#include "icsim/platform/route.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

namespace icsim {
namespace {

/// Raises the rates of all paths together, and freezes those that cross a full channel.
std::vector<Rate> fill_paths(const Platform& platform, const std::vector<std::vector<ChannelId>>& paths) {
  std::vector<Rate> rates(paths.size());
  std::map<ChannelId, Rate> carried;
  std::vector<std::size_t> rising(paths.size());
  std::iota(rising.begin(), rising.end(), 0);
  const auto spare = [&](ChannelId id) { return platform.channel(id).payload_rate() - carried[id]; };
  const auto is_full = [&](ChannelId id) { return spare(id) / platform.channel(id).payload_rate() < 1e-9; };
  while (!rising.empty()) {
    std::map<ChannelId, std::size_t> users;
    for (const std::size_t path : rising) {
      for (const ChannelId id : paths[path]) ++users[id];
    }
    Rate rise(std::numeric_limits<double>::max());
    for (const auto& [id, count] : users) rise = std::min(rise, spare(id) / count);
    for (const auto& [id, count] : users) carried[id] += rise * count;
    for (const std::size_t path : rising) rates[path] += rise;
    std::erase_if(rising, [&](std::size_t path) { return std::ranges::any_of(paths[path], is_full); });
  }
  return rates;
}

/// A cycle of waiting packets must somewhere go down in device order and then up again. Moving to the next
/// virtual channel at each such turn breaks every cycle, given enough channels. Spare ones keep
/// destinations apart.
std::vector<Hop> assign_virtual_channels(const Platform& platform, const std::vector<ChannelId>& channels) {
  std::vector<Hop> hops;
  std::size_t turns = 0;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const Channel& channel = platform.channel(channels[i]);
    const bool can_move = i > 0 && platform.channel(channels[i - 1]).spec->virtual_channels > 1 &&
                          channel.spec->virtual_channels > 1;
    if (can_move && platform.channel(channels[i - 1]).from > channel.from && channel.to > channel.from)
      ++turns;
    hops.push_back({channels[i], turns});
  }
  const DeviceId destination = platform.channel(channels.back()).to;
  for (Hop& hop : hops) {
    const std::size_t available = platform.channel(hop.channel).spec->virtual_channels;
    const std::size_t first = available > turns ? destination % (available - turns) : 0;
    hop.virtual_channel = std::min(first + hop.virtual_channel, available - 1);
  }
  return hops;
}

}  // namespace

Route make_route(const Platform& platform, const std::vector<std::vector<ChannelId>>& paths) {
  const std::vector<Rate> rates = fill_paths(platform, paths);
  const Rate total = std::accumulate(rates.begin(), rates.end(), Rate());
  const std::optional<ChannelId> drain = platform.drain_of(platform.channel(paths.front().back()).to);
  Route route{.rate = drain ? std::min(total, platform.channel(*drain).payload_rate()) : total};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    Path path{assign_virtual_channels(platform, paths[i]), rates[i] / total};
    for (std::size_t step = 0; step < paths[i].size(); ++step) {
      const Channel& channel = platform.channel(paths[i][step]);
      path.latency += channel.spec->latency + (step > 0 ? platform.device(channel.from).latency : Seconds());
      route.software_overhead = std::max(route.software_overhead, channel.spec->software_overhead);
    }
    if (drain) path.hops.push_back({*drain});
    route.latency = std::max(route.latency, path.latency);
    route.paths.push_back(std::move(path));
  }
  return route;
}

std::vector<std::int64_t> deal(const Route& route, std::int64_t units, std::size_t salt) {
  // Multiples of the golden ratio fill the unit interval most evenly.
  const double offset = std::fmod(0.5 + static_cast<double>(salt) * std::numbers::phi, 1.0);
  std::vector<std::int64_t> dealt;
  dealt.reserve(route.paths.size());
  std::int64_t so_far = 0;
  double share = 0;
  for (const Path& path : route.paths) {
    share += path.share;
    const auto up_to_here =
        std::min(units, static_cast<std::int64_t>(static_cast<double>(units) * share + offset));
    dealt.push_back(up_to_here - so_far);
    so_far = up_to_here;
  }
  dealt.back() += units - so_far;
  return dealt;
}

}  // namespace icsim
