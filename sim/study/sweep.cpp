#include "icsim/study/sweep.hpp"

#include <algorithm>

#include "icsim/study/buffer_study.hpp"
#include "icsim/study/crossovers.hpp"

namespace icsim {

SweepResult run_sweep(TrialRunner& runner, const Grid& grid) {
  const std::vector<std::vector<std::size_t>> places = grid.places();
  std::vector<Changes> variants;
  variants.reserve(places.size());
  for (const std::vector<std::size_t>& place : places) variants.push_back(grid.changes_at(place));
  std::vector<Trial> trials = runner.run("points", variants);
  if (std::ranges::none_of(trials, &Trial::succeeded))
    throw Error(trials.front().status, trials.front().error);

  SweepResult sweep{.axes = grid.axes()};
  for (std::size_t i = 0; i < trials.size(); ++i) sweep.points.push_back({std::move(trials[i]), places[i]});
  for (const auto search : {study_buffers, find_crossovers}) {
    try {
      search(runner, grid, sweep);
    } catch (const Error& error) {
      sweep.search_errors.emplace_back(error.what());
    }
  }
  return sweep;
}

}  // namespace icsim
