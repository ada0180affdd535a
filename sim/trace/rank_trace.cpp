#include "icsim/trace/rank_trace.hpp"

#include <algorithm>
#include <unordered_set>

namespace icsim::trace {

Index RankTrace::add(TraceNode node) {
  node.predecessors_end = static_cast<Index>(predecessors.size());
  node.calls_end = static_cast<Index>(calls.size());
  nodes.push_back(node);
  return static_cast<Index>(nodes.size() - 1);
}

Index RankTrace::place_of(const ProcessGroup& group) {
  constexpr std::size_t most_groups = 4096;
  const auto place = static_cast<Index>(std::ranges::find(groups, group) - groups.begin());
  if (place == most_groups) reject(file, "this rank is in over 4,096 process groups, which is the limit");
  if (place == groups.size()) groups.push_back(group);
  return place;
}

std::vector<std::size_t> cycle_from(std::size_t place, const std::function<std::size_t(std::size_t)>& next) {
  for (std::unordered_set<std::size_t> seen; seen.insert(place).second;) place = next(place);
  std::vector<std::size_t> cycle{place};
  while (next(cycle.back()) != place) cycle.push_back(next(cycle.back()));
  return cycle;
}

}  // namespace icsim::trace
