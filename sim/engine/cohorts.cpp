#include "icsim/engine/cohorts.hpp"

#include <algorithm>
#include <numeric>

namespace icsim {

CohortId Cohorts::of(const Replicas& replicas) {
  const auto [known, is_new] = numbers_.try_emplace(replicas, replicas_.size());
  if (is_new) replicas_.push_back(replicas);
  return known->second;
}

CohortId Cohorts::whole(std::size_t replicas) {
  if (const auto known = wholes_.find(replicas); known != wholes_.end()) return known->second;
  Replicas all(replicas);
  std::iota(all.begin(), all.end(), 0);
  return wholes_[replicas] = of(all);
}

const Team& Cohorts::team(GroupId group, CohortId cohort, bool by_replica) {
  const auto [entry, is_new] = teams_.try_emplace({group, cohort, by_replica});
  Team& team = entry->second;
  if (!is_new) return team;
  const Replicas& all = replicas(cohort);
  std::vector<bool> is_present(all.size(), !by_replica);
  for (std::size_t place = 0; place < program_.groups[group].size(); ++place) {
    const std::uint32_t replica = by_replica ? program_.replicas_of_groups[group][place] : 0;
    const auto found = std::ranges::lower_bound(all, replica);
    if (found == all.end() || *found != replica) continue;
    team.places.push_back(place);
    team.gpus.push_back(program_.groups[group][place]);
    team.replica_places.push_back(static_cast<std::uint32_t>(found - all.begin()));
    is_present[team.replica_places.back()] = true;
    if (is_drawn_(team.gpus.back())) team.drawn.push_back(place);
  }
  std::array<Replicas, 2> absent_and_present;
  for (std::size_t i = 0; i < all.size(); ++i) absent_and_present.at(is_present[i] ? 1 : 0).push_back(all[i]);
  if (!absent_and_present[0].empty()) team.absent = of(absent_and_present[0]);
  if (!absent_and_present[1].empty()) team.present = of(absent_and_present[1]);
  team.cells = sharing_.cells_of(team.gpus);
  return team;
}

}  // namespace icsim
