#include "icsim/platform/path_finder.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

constexpr std::size_t from_start = 0;
constexpr std::size_t from_end = 1;
/// Counts of paths stop at this number, so that their sums still fit 64 bits.
constexpr std::uint64_t most_counted = std::uint64_t{1} << 40;

}  // namespace

PathFinder::PathFinder(const Platform& platform) : PathFinder(platform, no_bundles()) {}

PathFinder::PathFinder(const Platform& platform, const Bundles& bundles)
    : platform_(platform), bundles_(bundles), marks_(platform.devices().size()) {
  const auto narrow = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
  vertices_.reserve(marks_.size() + 1);
  for (DeviceId id = 0; id < marks_.size(); ++id) {
    const Device& device = platform.device(id);
    vertices_.push_back({narrow(arcs_.size()), narrow(device.node), device.kind,
                         device.kind == DeviceKind::packet_switch || device.forwards});
    if (bundles.first_like(id) != id) continue;
    for (const ChannelId out : platform.channels_from(id)) {
      const Arc arc{narrow(bundles.first_of(out)), narrow(end_of(out))};
      const auto own = std::span(arcs_).subspan(vertices_.back().first_arc);
      if (bundles.width_of(out) == 1 || std::ranges::find(own, arc.channel, &Arc::channel) == own.end())
        arcs_.push_back(arc);
    }
  }
  for (Arc& arc : arcs_) arc.node = vertices_[arc.to].forwards ? none : vertices_[arc.to].node;
  vertices_.push_back({narrow(arcs_.size())});
}

PathFinder::Mark& PathFinder::mark(DeviceId id) {
  if (marks_[id].search != search_) marks_[id] = {search_};
  return marks_[id];
}

void PathFinder::add_edge(DeviceId id, std::size_t side, ChannelId channel) {
  edges_.push_back({channel, std::exchange(mark(id).edges[side], static_cast<std::uint32_t>(edges_.size()))});
}

bool PathFinder::may_pass(DeviceId id) const {
  const Vertex& device = vertices_[id];
  if (query_.transit.all || device.forwards) return true;
  if (device.node != vertices_[query_.from].node && device.node != vertices_[query_.to].node) return false;
  return (device.kind == DeviceKind::nic && query_.transit.nics) ||
         (device.kind == DeviceKind::cpu && query_.transit.cpus);
}

/// Says whether the search may use a channel. It reads the channel only where that can matter, since the
/// channel is rarely in the cache.
bool PathFinder::may_take(ChannelId id, DeviceId sender) const {
  if (platform_.has_links_down() && platform_.channel(id).live == 0) return false;
  return sender != query_.from || query_.exit_type.empty() ||
         platform_.channel(id).spec->type == query_.exit_type;
}

void PathFinder::expand(std::size_t side) {
  const DeviceId goal = side == from_start ? query_.to : query_.from;
  expanding_.swap(frontiers_[side]);
  frontiers_[side].clear();
  const std::array nodes{none, vertices_[query_.from].node, vertices_[query_.to].node};
  for (const DeviceId here : expanding_) {
    const std::uint32_t depth = mark(here).depth[side] + 1;
    for (const auto [out, next, node] : arcs_from(here)) {
      // Most arcs of a leaf lead to other nodes' NICs, which this passes over without reading them.
      if (!query_.transit.all && node != nodes[0] && node != nodes[1] && node != nodes[2]) continue;
      if (next != goal && !may_pass(next)) {
        has_met_cpu_[side] = has_met_cpu_[side] || vertices_[next].kind == DeviceKind::cpu;
        continue;
      }
      const ChannelId onward = side == from_start ? out : Platform::opposite(out);
      if (mark(next).depth[side] < depth || !may_take(onward, side == from_start ? here : next)) continue;
      add_edge(next, side, onward);
      if (std::exchange(mark(next).depth[side], depth) != none) continue;
      frontiers_[side].push_back(next);
      if (mark(next).depth[1 - side] != none) met_.push_back(next);
    }
  }
}

/// Gives the devices between the start and `level` their channels towards the end too.
void PathFinder::connect_start(std::vector<DeviceId> level) {
  for (std::size_t i = 0; i < level.size(); ++i) {
    for (std::uint32_t edge = mark(level[i]).edges[from_start]; edge != none; edge = edges_[edge].next) {
      const ChannelId channel = edges_[edge].channel;
      const DeviceId before = end_of(Platform::opposite(channel));
      if (mark(before).edges[from_end] == none) level.push_back(before);
      add_edge(before, from_end, channel);
    }
  }
}

std::vector<ChannelId> PathFinder::ways_on(DeviceId id) {
  return {ways_.begin() + mark(id).first_way, ways_.begin() + mark(id).end_of_ways};
}

/// Counts the paths from a device to the end. It also lists in `ways_` the next hops of the device, and of
/// all devices that they lead to.
std::uint64_t PathFinder::count_paths(DeviceId id) {
  if (id == query_.to) return 1;
  Mark& own = mark(id);
  if (own.paths > 0) return own.paths;
  own.first_way = static_cast<std::uint32_t>(ways_.size());
  for (std::uint32_t edge = own.edges[from_end]; edge != none; edge = edges_[edge].next)
    ways_.push_back(edges_[edge].channel);
  const std::span<ChannelId> ways = std::span(ways_).subspan(own.first_way);
  if (ways.size() > 1 && platform_.device(id).multipath == Multipath::hash) {
    // The highest score wins, so that the loss of one way moves only the pairs that used it.
    const std::uint64_t draw = platform_.hashing().seed << 32U | query_.queue_pair;
    const std::uint64_t pair = scramble(query_.from, query_.to) ^ (draw > 0 ? scramble(draw) : 0);
    ++draws_;
    ways.front() = std::ranges::max(ways, {}, [&](ChannelId way) { return scramble(pair, way); });
    ways_.resize(own.first_way + 1);
  } else {
    std::ranges::sort(ways);
  }
  own.end_of_ways = static_cast<std::uint32_t>(ways_.size());
  for (std::uint32_t way = own.first_way; way < own.end_of_ways; ++way)
    own.paths = std::min(most_counted, own.paths + count_paths(end_of(ways_[way])));
  return own.paths;
}

Hops PathFinder::path_number(std::uint64_t index) {
  Hops hops;
  hops.reserve(mark(met_.front()).depth[from_start] + mark(met_.front()).depth[from_end]);
  for (DeviceId here = query_.from; here != query_.to; here = end_of(hops.back().channel)) {
    std::uint32_t way = mark(here).first_way;
    for (; index >= count_paths(end_of(ways_[way])); ++way) index -= count_paths(end_of(ways_[way]));
    hops.push_back({ways_[way]});
  }
  return hops;
}

/// Lets each device split a unit of data evenly over its next hops, and cuts that flow into paths. Each path
/// uses up one hop, so there are no more paths than hops.
std::vector<Hops> PathFinder::covering_paths() {
  std::unordered_map<ChannelId, double> flows;
  for (std::map<DeviceId, double> level{{query_.from, 1}}; !level.contains(query_.to);) {
    for (const auto& [here, flow] : std::exchange(level, {})) {
      const std::vector<ChannelId> ways = ways_on(here);
      for (const ChannelId way : ways)
        level[end_of(way)] += flows[way] = flow / static_cast<double>(ways.size());
    }
  }
  const auto flow_on = [&](ChannelId way) { return flows.at(way); };
  for (std::vector<Hops> paths;;) {
    Hops hops;
    for (DeviceId here = query_.from; here != query_.to; here = end_of(hops.back().channel))
      hops.push_back({std::ranges::max(ways_on(here), {}, flow_on)});
    double least = 1;
    for (const Hop& hop : hops) least = std::min(least, flow_on(hop.channel));
    if (least < 1e-12) return paths;
    for (const Hop& hop : hops) flows.at(hop.channel) -= least;
    paths.push_back(std::move(hops));
  }
}

bool PathFinder::was_stopped_by_cpu() const {
  return has_met_cpu_[frontiers_[from_start].empty() ? from_start : from_end];
}

std::vector<Hops> PathFinder::find(const Query& query) {
  query_ = query;
  ++search_;
  edges_.clear();
  met_.clear();
  ways_.clear();
  has_met_cpu_ = {};
  frontiers_[from_start].assign(1, query.from);
  frontiers_[from_end].assign(1, query.to);
  mark(query.from).depth[from_start] = 0;
  mark(query.to).depth[from_end] = 0;
  const auto work_for = [&](std::size_t side) {
    std::size_t arcs = 0;
    for (const DeviceId id : frontiers_[side]) arcs += arcs_from(id).size();
    return arcs;
  };
  while (met_.empty()) {
    if (frontiers_[from_start].empty() || frontiers_[from_end].empty()) return {};
    expand(work_for(from_start) <= work_for(from_end) ? from_start : from_end);
  }
  connect_start(met_);
  const std::uint64_t count = count_paths(query.from);
  if (count > std::max(max_paths, 2 * ways_.size())) return covering_paths();
  std::vector<Hops> paths;
  paths.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) paths.push_back(path_number(i));
  return paths;
}

}  // namespace icsim
