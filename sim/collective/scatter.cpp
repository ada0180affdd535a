#include "icsim/collective/scatter.hpp"

#include <algorithm>

namespace icsim {

Scatter nest(const std::vector<Level>& levels, Piece whole, std::size_t ranks) {
  std::vector<Piece> held(ranks, whole);
  std::vector<Schedule> reduces;
  std::vector<Schedule> gathers;
  for (const Level& level : levels) {
    const std::size_t sharers = std::ranges::min_element(level.groups, {}, &Ranks::size)->size();
    std::vector<Scatter> steps;
    for (const Ranks& group : level.groups) {
      std::vector<Piece> parts = held[group.front()].split(sharers);
      parts.resize(group.size());
      for (std::size_t i = 0; i < group.size(); ++i) held[group[i]] = parts[i];
      if (group.size() > 1) steps.push_back(level.step(group, parts));
    }
    Scatter together = combine(std::move(steps));
    reduces.push_back(std::move(together.reduce));
    gathers.insert(gathers.begin(), std::move(together.gather));
  }
  Scatter scatter{in_turn(std::move(reduces)), in_turn(std::move(gathers))};
  for (const Piece& part : held) scatter.parts.push_back({part});
  return scatter;
}

Scatter over_islands(const Request& request, ScatterStep local) {
  const std::vector<Ranks>& islands = request.layout.islands;
  const auto [smallest, largest] = std::ranges::minmax_element(islands, {}, &Ranks::size);
  if (smallest->size() != largest->size() && request.op() != Op::all_reduce) {
    return nest({{ring_step, {request.layout.rings.front()}}}, request.whole(), request.ranks());
  }
  std::vector<Ranks> rails(smallest->size());
  for (const Ranks& island : islands) {
    for (std::size_t rail = 0; rail < rails.size(); ++rail) rails[rail].push_back(island[rail]);
  }
  return nest({{local, islands}, {ring_step, rails}}, request.whole(), request.ranks());
}

Scatter combine(std::vector<Scatter> scatters) {
  std::vector<Schedule> reduces;
  std::vector<Schedule> gathers;
  std::vector<std::vector<Piece>> parts;
  for (Scatter& scatter : scatters) {
    reduces.push_back(std::move(scatter.reduce));
    gathers.push_back(std::move(scatter.gather));
    parts.resize(scatter.parts.size());
    for (std::size_t rank = 0; rank < parts.size(); ++rank)
      std::ranges::copy(scatter.parts[rank], std::back_inserter(parts[rank]));
  }
  return {at_once(std::move(reduces)), at_once(std::move(gathers)), std::move(parts)};
}

Schedule schedule_for(Op op, Scatter scatter) {
  if (op == Op::all_reduce) return in_turn({std::move(scatter.reduce), std::move(scatter.gather)});
  Schedule schedule = std::move(op == Op::reduce_scatter ? scatter.reduce : scatter.gather);
  schedule.parts = std::move(scatter.parts);
  return schedule;
}

}  // namespace icsim
