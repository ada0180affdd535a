#include "icsim/program/study_result.hpp"

#include <algorithm>
#include <map>

namespace icsim {

std::vector<Series> SweepResult::series_along(const std::vector<std::size_t>& free) const {
  std::vector<Series> all;
  std::map<std::vector<std::size_t>, std::size_t> by_place;
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::vector<std::size_t> place = points[i].place;
    for (const std::size_t axis : free) place[axis] = 0;
    const auto [found, is_new] = by_place.try_emplace(place, all.size());
    if (is_new) all.push_back({label_of(points[i], free)});
    all[found->second].points.push_back(i);
  }
  return all;
}

std::string SweepResult::label_of(const SweepPoint& point, const std::vector<std::size_t>& free) const {
  std::string label;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (std::ranges::find(free, axis) != free.end()) continue;
    label += (label.empty() ? "" : ", ") + short_key(axis) + '=' + axes[axis].values[point.place[axis]];
  }
  return label;
}

std::string SweepResult::short_key(std::size_t axis) const {
  const std::string& key = axes[axis].key;
  for (std::size_t dot = key.rfind('.'); dot != std::string::npos && dot > 0; dot = key.rfind('.', dot - 1)) {
    const auto ends_alike = [&](const SweepAxis& other) { return other.key.ends_with(key.substr(dot)); };
    if (std::ranges::count_if(axes, ends_alike) == 1) return key.substr(dot + 1);
  }
  return key;
}

}  // namespace icsim
