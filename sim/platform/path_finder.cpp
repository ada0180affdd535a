#include "icsim/platform/path_finder.hpp"

#include <algorithm>
#include <utility>

#include "icsim/core/random.hpp"

namespace icsim {
namespace {

constexpr std::size_t from_start = 0;
constexpr std::size_t from_end = 1;
/// Sums of such counts still fit 64 bits.
constexpr std::uint64_t most_counted = std::uint64_t{1} << 40;

}  // namespace

PathFinder::PathFinder(const Platform& platform) : platform_(platform), marks_(platform.devices().size()) {}

PathFinder::Mark& PathFinder::mark(DeviceId id) {
  if (marks_[id].search != search_) marks_[id] = {search_};
  return marks_[id];
}

void PathFinder::add_edge(DeviceId id, std::size_t side, ChannelId channel) {
  edges_.push_back({channel, std::exchange(mark(id).edges[side], static_cast<std::uint32_t>(edges_.size()))});
}

bool PathFinder::may_pass(DeviceId id) const {
  const Device& device = platform_.device(id);
  if (query_.transit.all || device.kind == DeviceKind::packet_switch || device.forwards) return true;
  if (device.node != platform_.device(query_.from).node && device.node != platform_.device(query_.to).node)
    return false;
  return (device.kind == DeviceKind::nic && query_.transit.nics) ||
         (device.kind == DeviceKind::cpu && query_.transit.cpus);
}

void PathFinder::expand(std::size_t side) {
  const DeviceId goal = side == from_start ? query_.to : query_.from;
  for (const DeviceId here : std::exchange(frontiers_[side], {})) {
    const std::uint32_t depth = mark(here).depth[side] + 1;
    for (const ChannelId out : platform_.channels_from(here)) {
      const DeviceId next = platform_.channel(out).to;
      const ChannelId onward = side == from_start ? out : Platform::opposite(out);
      const Channel& channel = platform_.channel(onward);
      const bool is_wrong_exit =
          channel.from == query_.from && !query_.exit_type.empty() && channel.spec->type != query_.exit_type;
      if (channel.live == 0 || is_wrong_exit || mark(next).depth[side] < depth ||
          (next != goal && !may_pass(next)))
        continue;
      add_edge(next, side, onward);
      if (std::exchange(mark(next).depth[side], depth) != none) continue;
      frontiers_[side].push_back(next);
      if (mark(next).depth[1 - side] != none) met_.push_back(next);
    }
  }
}

/// Gives the devices between the start and `level` their channels towards the end too.
void PathFinder::connect_start(std::vector<DeviceId> level) {
  while (!level.empty()) {
    for (const DeviceId here : std::exchange(level, {})) {
      for (std::uint32_t edge = mark(here).edges[from_start]; edge != none; edge = edges_[edge].next) {
        const ChannelId channel = edges_[edge].channel;
        const DeviceId before = platform_.channel(channel).from;
        if (mark(before).edges[from_end] == none) level.push_back(before);
        add_edge(before, from_end, channel);
      }
    }
  }
}

std::vector<ChannelId> PathFinder::ways_on(DeviceId id) {
  std::vector<ChannelId> ways;
  for (std::uint32_t edge = mark(id).edges[from_end]; edge != none; edge = edges_[edge].next)
    ways.push_back(edges_[edge].channel);
  std::ranges::sort(ways);
  if (platform_.device(id).multipath != Multipath::hash) return ways;
  // The highest score wins, so that the loss of one way moves only the pairs that used it.
  const std::uint64_t pair = scramble(query_.from, query_.to);
  return {std::ranges::max(ways, {}, [&](ChannelId way) { return scramble(pair, way); })};
}

std::uint64_t PathFinder::count_paths(DeviceId id) {
  if (id == query_.to) return 1;
  if (mark(id).paths == 0) {
    for (const ChannelId way : ways_on(id))
      mark(id).paths = std::min(most_counted, mark(id).paths + count_paths(platform_.channel(way).to));
  }
  return mark(id).paths;
}

Hops PathFinder::path_number(std::uint64_t index) {
  Hops hops;
  for (DeviceId here = query_.from; here != query_.to; here = platform_.channel(hops.back().channel).to) {
    for (const ChannelId way : ways_on(here)) {
      const std::uint64_t this_way = count_paths(platform_.channel(way).to);
      if (index < this_way) {
        hops.push_back({way});
        break;
      }
      index -= this_way;
    }
  }
  return hops;
}

std::vector<Hops> PathFinder::find(const Query& query) {
  query_ = query;
  ++search_;
  edges_.clear();
  met_.clear();
  frontiers_ = {{{query.from}, {query.to}}};
  mark(query.from).depth[from_start] = 0;
  mark(query.to).depth[from_end] = 0;
  const auto work_for = [&](std::size_t side) {
    std::size_t channels = 0;
    for (const DeviceId id : frontiers_[side]) channels += platform_.channels_from(id).size();
    return channels;
  };
  while (met_.empty()) {
    if (frontiers_[from_start].empty() || frontiers_[from_end].empty()) return {};
    expand(work_for(from_start) <= work_for(from_end) ? from_start : from_end);
  }
  connect_start(met_);

  const std::uint64_t count = count_paths(query.from);
  const std::uint64_t taken = std::min<std::uint64_t>(count, max_paths);
  std::vector<Hops> paths;
  for (std::uint64_t i = 0; i < taken; ++i) {
    const std::uint64_t first = i * count / taken;
    paths.push_back(
        path_number(first + scramble(scramble(query.from, query.to), i) % ((i + 1) * count / taken - first)));
  }
  return paths;
}

}  // namespace icsim
