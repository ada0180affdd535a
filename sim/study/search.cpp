#include "icsim/study/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace icsim {
namespace {

constexpr std::int64_t highest_tried = std::int64_t{1} << 32;

std::set<std::int64_t> next_numbers(Search& search) {
  const std::int64_t below = search.below;
  if (!search.answer) {
    const std::int64_t guess = std::exchange(search.guess, 0);
    if (guess > below) return {std::max(below + 1, guess * 9 / 10), guess * 11 / 10};
    if (below > highest_tried) return {};
    return {below * 2 + 1, below * 4 + 2};
  }
  const std::int64_t gap = *search.answer - below;
  if (gap <= 1 || static_cast<double>(gap) <= static_cast<double>(*search.answer) * search.tolerance)
    return {};
  return {below + (gap + 1) / 3, below + gap * 2 / 3};
}

}  // namespace

void bisect(TrialRunner& runner, std::string_view stage, std::vector<Search>& searches) {
  struct Probe {
    Search* search;
    std::int64_t number;
    std::size_t first_trial;
    std::size_t trials;
  };
  while (true) {
    std::vector<Probe> probes;
    std::vector<Changes> variants;
    for (Search& search : searches) {
      for (const std::int64_t number : next_numbers(search)) {
        const std::vector<Changes> needed = search.variants_at(number);
        probes.push_back({&search, number, variants.size(), needed.size()});
        variants.insert(variants.end(), needed.begin(), needed.end());
      }
    }
    if (probes.empty()) return;
    const std::vector<Trial> all = runner.run(stage, variants);
    for (const Probe& probe : probes) {
      Search& search = *probe.search;
      if (search.answer && probe.number > *search.answer) continue;
      const auto trials = std::span(all).subspan(probe.first_trial, probe.trials);
      for (const Trial& trial : trials) {
        // A lost run says nothing about the number, and taking it for a "no" would bend the answer.
        if (trial.status == ExitStatus::failed) throw Error(trial.status, trial.error);
      }
      if (std::ranges::all_of(trials, &Trial::succeeded) && search.holds(trials)) {
        search.answer = probe.number;
        search.trials_at_answer.assign(trials.begin(), trials.end());
      } else {
        search.below = probe.number;
      }
    }
  }
}

}  // namespace icsim
