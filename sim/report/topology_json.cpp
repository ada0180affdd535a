#include <algorithm>
#include <map>
#include <set>

#include "icsim/platform/tiers.hpp"
#include "icsim/program/recording.hpp"
#include "icsim/report/page_data.hpp"

namespace icsim {
namespace {

/// A platform of up to `most_single_devices` is drawn device by device. A larger one has a node for each sort
/// of device, and up to `most_devices_singled_out` devices on their own. With more than `most_sorts` sorts,
/// it has one node for each kind instead.
constexpr std::size_t most_single_devices = 16;
constexpr std::size_t most_devices_singled_out = 8;
constexpr std::size_t most_sorts = 20;

/// This is the worst state that a link is in during the run.
enum class Health { healthy, slow, partly_down, down };
constexpr std::array<std::string_view, 4> health_names{"healthy", "slow", "partly down", "down"};

std::map<std::size_t, Health> health_by_link(const Platform& platform, const RunResult& run) {
  std::map<std::size_t, Health> all;
  for (const LinkEvent& event : run.recording->link_events) {
    Health health = event.speed < 1 ? Health::slow : Health::healthy;
    if (event.live < platform.links()[event.link].count)
      health = event.live == 0 ? Health::down : Health::partly_down;
    if (event.at <= run.time && health != Health::healthy)
      all[event.link] = std::max(all[event.link], health);
  }
  return all;
}

/// Gives the devices that get a node of their own: those at a fault, and at a root or a victim that has few
/// like it.
std::set<DeviceId> singled_out(const Platform& platform, const RunResult& run,
                               const std::map<std::size_t, Health>& healths) {
  std::set<DeviceId> devices;
  const auto add = [&](DeviceId one, DeviceId other) {
    if (devices.size() + 2 <= most_devices_singled_out) devices.insert({one, other});
  };
  for (const GpuEvent& event : run.recording->gpu_events) add(event.device, event.device);
  for (const auto& [link, health] : healths) add(platform.links()[link].a, platform.links()[link].b);
  for (const LinkClass& like : run.recording->link_classes) {
    if (like.role <= LinkRole::victim && like.count == 1)
      add(platform.channel(like.members.front()).from, platform.channel(like.members.front()).to);
  }
  return devices;
}

/// Adds the nodes to the topology, and gives the node of each device.
std::vector<std::size_t> add_nodes(const Platform& platform, const std::set<DeviceId>& singles, Json& json) {
  std::set<DeviceSort> sorts;
  for (DeviceId id = 0; id < platform.devices().size() && sorts.size() <= most_sorts; ++id)
    sorts.insert(sort_of(platform, id));
  std::map<std::pair<DeviceSort, DeviceId>, std::size_t> places;
  std::vector<std::pair<DeviceId, std::size_t>> firsts_and_counts;
  std::vector<std::size_t> node_of;
  const auto kind_of = [&](DeviceId id) {
    return device_kind_names.at(static_cast<std::size_t>(platform.device(id).kind));
  };
  const auto sort = [&](DeviceId id) {
    return sorts.size() <= most_sorts ? sort_of(platform, id)
                                      : DeviceSort{platform.device(id).kind, kind_of(id)};
  };
  for (DeviceId id = 0; id < platform.devices().size(); ++id) {
    const bool is_single = platform.devices().size() <= most_single_devices || singles.contains(id);
    const auto [place, is_new] = places.try_emplace({sort(id), is_single ? id : no_index}, places.size());
    if (is_new) firsts_and_counts.emplace_back(id, 0);
    ++firsts_and_counts[node_of.emplace_back(place->second)].second;
  }
  for (const auto& [first, count] : firsts_and_counts)
    json["nodes"].push_back(
        {{"name", count > 1 ? sort(first).name : std::string_view(platform.device(first).name)},
         {"kind", kind_of(first)},
         {"count", count}});
  return node_of;
}

/// These channels lead from one node to another, and have the same role and health.
struct Edge {
  ChannelId worst = 0;
  std::size_t links = 0;
  std::size_t channels = 0;
  Seconds busy;
  Seconds stalled;
  Seconds longest_stall;
};

}  // namespace

Json topology_json(const Platform& platform, const RunResult& run) {
  const std::map<std::size_t, Health> healths = health_by_link(platform, run);
  Json json{{"nodes", Json::array()}, {"edges", Json::array()}};
  const std::vector<std::size_t> node_of = add_nodes(platform, singled_out(platform, run, healths), json);
  std::map<std::tuple<std::size_t, std::size_t, std::string_view, Health>, Edge> edges;
  std::size_t next_use = 0;
  for (ChannelId id = 0; id < platform.channels().size(); ++id) {
    const Channel& channel = platform.channel(id);
    const bool is_used = next_use < run.channels.size() && run.channels[next_use].channel == id;
    const LinkRole role = is_used ? run.recording->roles[next_use] : LinkRole::busy;
    const ChannelUse* use = is_used ? &run.channels[next_use++] : nullptr;
    if (channel.is_drain() && role != LinkRole::root) continue;
    const auto health = healths.find(id / 2);
    Edge& edge = edges
                     .try_emplace({node_of[channel.from], node_of[channel.to],
                                   is_used ? link_role_names.at(static_cast<std::size_t>(role)) : "unused",
                                   health != healths.end() ? health->second : Health::healthy},
                                  Edge{id})
                     .first->second;
    edge.links += channel.count;
    ++edge.channels;
    if (use == nullptr) continue;
    edge.busy += use->busy;
    edge.stalled += use->held_up();
    if (use->held_up() > edge.longest_stall) edge.worst = id;
    edge.longest_stall = std::max(edge.longest_stall, use->held_up());
  }
  for (const auto& [key, edge] : edges) {
    const auto& [from, to, role, health] = key;
    const Seconds all = std::max(run.time, Seconds(1e-12)) * edge.channels;
    json["edges"].push_back({{"from", from},
                             {"to", to},
                             {"role", role},
                             {"health", health_names.at(static_cast<std::size_t>(health))},
                             {"links", edge.links},
                             {"type", platform.channel(edge.worst).spec->type},
                             {"example", platform.channel_name(edge.worst)},
                             {"channel", edge.worst},
                             {"busy", edge.busy / all},
                             {"stalled", edge.stalled / all}});
  }
  return json;
}

}  // namespace icsim
