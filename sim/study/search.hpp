#pragma once

#include <span>

#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// Looks for the first whole number at which something holds.
struct Search {
  /// The runs that decide it for a number.
  std::function<std::vector<Changes>(std::int64_t)> variants_at;
  std::function<bool(std::span<const Trial>)> holds;
  /// The answer may be too high by this share.
  double tolerance = 0;
  /// The highest number known to fail, and the lowest known to hold, with its runs.
  std::int64_t below = 0;
  std::optional<std::int64_t> answer;
  std::vector<Trial> trials_at_answer;
  /// Where to look first, if there is no answer yet.
  std::int64_t guess = 0;
};

/// Bisects all searches together, so that each round is one batch. A round tries two numbers of each: they
/// keep two cores busy, and being fixed they make the answer the same on any machine.
void bisect(TrialRunner& runner, std::string_view stage, std::vector<Search>& searches);

}  // namespace icsim
