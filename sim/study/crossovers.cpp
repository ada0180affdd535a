#include "icsim/study/crossovers.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/study/search.hpp"

namespace icsim {
namespace {

bool is_faster(const Trial& one, const Trial& other) { return one.run.time < other.run.time * (1 - 1e-9); }

void choose_axes(SweepResult& sweep) {
  const auto size = std::ranges::find_if(
      sweep.axes, [](const SweepAxis& axis) { return axis.key.ends_with(".size") && !axis.numbers.empty(); });
  const auto choice = std::ranges::find_if(sweep.axes, [](const SweepAxis& axis) {
    return axis.numbers.empty() && axis.values.size() > 1 && !axis.key.ends_with(".buffer") &&
           axis.key != "fidelity";
  });
  if (size == sweep.axes.end() || choice == sweep.axes.end()) return;
  sweep.size_axis = size - sweep.axes.begin();
  sweep.choice_axis = choice - sweep.axes.begin();
}

}  // namespace

void find_crossovers(TrialRunner& runner, const Grid& grid, SweepResult& sweep) {
  choose_axes(sweep);
  if (!sweep.size_axis || !sweep.choice_axis) return;
  const std::size_t size_axis = *sweep.size_axis;
  const std::size_t choice_axis = *sweep.choice_axis;
  const SweepAxis& sizes = sweep.axes[size_axis];
  const auto choice_of = [&](const SweepPoint& point) { return point.place[choice_axis]; };

  std::vector<Search> searches;
  std::vector<Crossover> found;
  for (const Series& series : sweep.series_along({size_axis, choice_axis})) {
    std::map<std::int64_t, std::vector<const SweepPoint*>> by_size;
    for (const std::size_t i : series.points) {
      const SweepPoint& point = sweep.points[i];
      if (point.succeeded()) by_size[std::llround(sizes.numbers[point.place[size_axis]])].push_back(&point);
    }
    const SweepPoint* leader = nullptr;
    std::int64_t led_at = 0;
    for (const auto& [size, points] : by_size) {
      const SweepPoint* fastest =
          std::ranges::min(points, {}, [](const SweepPoint* point) { return point->run.time; });
      const auto holder = std::ranges::find_if(points, [&](const SweepPoint* point) {
        return leader != nullptr && choice_of(*point) == choice_of(*leader);
      });
      if (holder != points.end() && !is_faster(*fastest, **holder)) fastest = *holder;
      if (holder != points.end() && fastest != *holder) {
        searches.push_back(
            {.variants_at =
                 [&, leader, fastest](std::int64_t bytes) {
                   const Override change = change_to(sizes.key, fmt::format("{}B", bytes));
                   return std::vector{with(grid.changes_at(fastest->place), change),
                                      with(grid.changes_at(leader->place), change)};
                 },
             .holds = [](std::span<const Trial> trials) { return is_faster(trials[0], trials[1]); },
             .tolerance = 0.001,
             .below = led_at,
             .answer = size,
             .trials_at_answer = {*fastest}});
        const std::vector<std::string>& names = sweep.axes[choice_axis].values;
        found.push_back({series.label, names[choice_of(*leader)], names[choice_of(*fastest)]});
      }
      leader = fastest;
      led_at = size;
    }
  }
  bisect(runner, "crossover", searches);
  for (std::size_t i = 0; i < found.size(); ++i) {
    found[i].size = Bytes(searches[i].answer.value_or(0));
    found[i].time = searches[i].trials_at_answer.front().run.time;
  }
  sweep.crossovers = std::move(found);
}

}  // namespace icsim
