#include "icsim/study/grid.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/value_list.hpp"
#include "icsim/core/yaml.hpp"

namespace icsim {
namespace {

constexpr std::size_t max_points = 10'000;

}  // namespace

Grid::Grid(const ScenarioFile& file, const TrialRunner& runner, const Changes& varied) {
  ScenarioFile changed = file;
  for (const Override& change : runner.common()) {
    if (change.key == "sweep") changed.set(change);
  }
  for (const Override& axis : changed.sweep()) {
    if (std::ranges::find(runner.common(), axis.key, &Override::key) == runner.common().end())
      add(axis.key, axis.value);
  }
  for (auto axis = varied.begin(); axis != varied.end(); ++axis) {
    if (std::ranges::find(varied.begin(), axis, axis->key, &Override::key) != axis) {
      reject(axis->value.at, fmt::format("'{}' is varied twice; put all its values in one list", axis->key));
    }
    if (std::ranges::find(runner.common(), axis->key, &Override::key) != runner.common().end()) {
      reject(axis->value.at, fmt::format("'{}' is both set and varied; remove one of them", axis->key));
    }
    add(axis->key, axis->value);
  }

  const std::string size_key = "workload.size";
  const Node first = runner.resolve(changes_at(std::vector<std::size_t>(axes_.size())));
  const Node* workload = first.find("workload");
  const Node* sizes = workload != nullptr ? workload->find("size") : nullptr;
  if (sizes != nullptr && expand_values(*sizes).size() > 1) add(size_key, *sizes);
  if (axes_.empty()) {
    reject(first.at,
           "there is nothing to sweep; add --vary KEY=VALUES or a 'sweep' map, or rank changes to "
           "the hardware with 'icsim SCENARIO --what-if'");
  }
}

void Grid::add(const std::string& key, const Node& values) {
  auto axis = std::ranges::find(axes_, key, &Axis::key);
  if (axis == axes_.end()) axis = axes_.insert(axis, {key});
  Node named = values;
  named.key = key;
  if (named.kind == Node::Kind::empty)
    reject(values.at, fmt::format("'{}' has no values; give some, like 2KB,6KB or 1..8*2", key));
  axis->values = expand_values(named);
  std::size_t points = 1;
  for (const Axis& each : axes_) points *= each.values.size();
  if (points > max_points) {
    reject(values.at, fmt::format("the sweep has {} points, and the limit is {}; take larger steps", points,
                                  max_points));
  }
}

std::vector<SweepAxis> Grid::axes() const {
  std::vector<SweepAxis> described;
  for (const Axis& axis : axes_) {
    Measures measures = measure(axis.values);
    described.push_back({axis.key, {}, std::move(measures.numbers), measures.unit});
    for (const Node& value : axis.values) {
      const Node* name = value.find("name");
      described.back().values.push_back(printable(value.is_scalar() ? value.text
                                                  : name != nullptr ? name->text
                                                                    : to_yaml(value, true)));
    }
  }
  return described;
}

std::vector<std::vector<std::size_t>> Grid::places() const {
  std::vector<std::vector<std::size_t>> places(1);
  for (const Axis& axis : axes_) {
    std::vector<std::vector<std::size_t>> longer;
    for (const std::vector<std::size_t>& start : places) {
      for (std::size_t i = 0; i < axis.values.size(); ++i) longer.emplace_back(start).push_back(i);
    }
    places = std::move(longer);
  }
  return places;
}

Changes Grid::changes_at(const std::vector<std::size_t>& place) const {
  Changes changes;
  for (std::size_t i = 0; i < axes_.size(); ++i) changes.push_back({axes_[i].key, axes_[i].values[place[i]]});
  return changes;
}

}  // namespace icsim
