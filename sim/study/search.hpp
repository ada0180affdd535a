#pragma once

#include <span>

#include "icsim/study/trial_runner.hpp"

namespace icsim {

/// A Search looks for the lowest whole number at which a condition holds. It assumes that the condition also
/// holds for all higher numbers.
struct Search {
  /// This gives the runs that decide the condition for a number.
  std::function<std::vector<Changes>(std::int64_t)> variants_at;
  std::function<bool(std::span<const Trial>)> holds;
  /// The answer may be too high by this share.
  double tolerance = 0;
  /// `below` is the highest number known to fail. `answer` is the lowest known to hold, and its runs are
  /// kept.
  std::int64_t below = 0;
  std::optional<std::int64_t> answer;
  std::vector<Trial> trials_at_answer;
  /// The search looks here first, if it has no answer yet.
  std::int64_t guess = 0;
};

/// Bisects all searches together, so that each round is one batch. A round tries two numbers for each search.
/// Two keep two cores busy, and a fixed count makes the answer the same on any machine.
void bisect(TrialRunner& runner, std::string_view stage, std::vector<Search>& searches);

}  // namespace icsim
