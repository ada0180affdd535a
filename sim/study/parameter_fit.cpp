#include <algorithm>
#include <cmath>
#include <numeric>

#include "icsim/study/fit_parameters.hpp"

namespace icsim {
namespace {

/// Beyond this size an error counts only linearly, so that an outlier pulls no harder than any other point.
constexpr double usual_noise = 0.03;
constexpr double noise_floor = 0.005;
/// One curve determines few of the collectives' figures, and a wrong one spoils other operations. So the fit
/// may move one figure more than it has curves. A figure that moves by a factor of e also counts like one
/// point that is 10 % off, which keeps it near the known machine's.
constexpr std::size_t most_collective_figures = 8;
constexpr double pull_of_base = 0.1;

double squared_loss(double error) { return std::pow(softened(error, usual_noise), 2); }

/// Fits the parameters of `start` that `is_free` picks, and keeps the others.
Estimates refit(const Evidence& evidence, Estimates start, const std::function<bool(std::size_t)>& is_free) {
  std::vector<Estimate*> free;
  std::vector<Unknown> unknowns;
  for (auto& [index, estimate] : start) {
    const FitParameter& parameter = evidence.knobs[index];
    if (!is_free(index)) continue;
    free.push_back(&estimate);
    // At a bound the solver would see no slope.
    const double span = parameter.most - parameter.least;
    unknowns.push_back(
        {std::clamp(estimate.value, parameter.least + span * 1e-3, parameter.most - span * 0.02),
         parameter.least, parameter.most});
  }
  const auto residuals = [&](std::span<const double> values, std::vector<double>& into) {
    for (std::size_t i = 0; i < free.size(); ++i) free[i]->value = values[i];
    for (const double error : evidence.errors(start)) into.push_back(softened(error, usual_noise));
    for (const auto& [index, estimate] : start) {
      const FitParameter& parameter = evidence.knobs[index];
      const double floor = parameter.value.unit == "s" ? 0.3e-6 : 0;
      if (parameter.kind == FitParameter::Kind::collective_figure)
        into.push_back(pull_of_base * std::log((estimate.value + floor) / (parameter.value.before + floor)));
    }
  };
  const std::vector<Estimate> found = least_squares(unknowns, residuals, noise_floor);
  for (std::size_t i = 0; i < free.size(); ++i) *free[i] = found[i];
  return start;
}

Estimates refit_all(const Evidence& evidence, const Estimates& start) {
  return refit(evidence, start, [](std::size_t) { return true; });
}

Estimates with_parameter(const Evidence& evidence, Estimates estimates, std::size_t parameter) {
  estimates[parameter] = {evidence.knobs[parameter].value.before};
  return estimates;
}

bool are_determined(const Evidence& evidence, const Estimates& estimates) {
  return std::ranges::all_of(estimates, [&](const auto& entry) {
    // A time may well be near 0, so it gets a floor against which its deviation is judged.
    const double scale = entry.second.value + (evidence.knobs[entry.first].value.unit == "s" ? 0.3e-6 : 0);
    return entry.second.deviation < 0.2 * scale;
  });
}

/// Gives twice the gain in log-likelihood, or 0 if so few points gain that they may be outliers.
double significance(const std::vector<double>& before, const std::vector<double>& after) {
  double points = 0;
  double old_loss = 0;
  double new_loss = 0;
  int gainers = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (std::abs(before[i] - after[i]) < 1e-4) continue;
    ++points;
    old_loss += squared_loss(before[i]) + noise_floor * noise_floor;
    new_loss += squared_loss(after[i]) + noise_floor * noise_floor;
    gainers += std::abs(before[i]) - std::abs(after[i]) > usual_noise ? 1 : 0;
  }
  return gainers < 3 ? 0 : points * std::log(old_loss / new_loss);
}

void add_determined(const Evidence& evidence, const std::vector<std::size_t>& candidates, Estimates& chosen) {
  // All candidates are first fitted at once, because one that is left at a wrong value makes the others look
  // uncertain.
  Estimates all = chosen;
  for (const std::size_t parameter : candidates) {
    if (!all.contains(parameter)) all = with_parameter(evidence, all, parameter);
  }
  all = refit_all(evidence, all);
  if (are_determined(evidence, all)) {
    chosen = all;
    return;
  }
  for (const std::size_t parameter : candidates) {
    if (chosen.contains(parameter)) continue;
    const Estimates trial = refit_all(evidence, with_parameter(evidence, chosen, parameter));
    if (are_determined(evidence, trial)) chosen = trial;
  }
}

bool add_most_significant(const Evidence& evidence, const std::vector<std::size_t>& candidates,
                          Estimates& chosen) {
  // With some forty candidates, chance alone reaches about 6.
  constexpr double threshold = 8;
  // Where a link's α explains about as much as a protocol's latency, it is the simpler cause.
  constexpr double preference_for_links = 1.5;
  const std::vector<double> before = evidence.errors(chosen);
  std::multimap<double, Estimates, std::greater<>> trials;
  for (const std::size_t parameter : candidates) {
    if (chosen.contains(parameter)) continue;
    const Estimates trial =
        refit(evidence, with_parameter(evidence, chosen, parameter),
              [&](std::size_t other) { return other == parameter || evidence.knobs[other].is_of_a_link(); });
    const double gain = significance(before, evidence.errors(trial));
    if (gain > threshold)
      trials.emplace(gain * (evidence.knobs[parameter].is_of_a_link() ? preference_for_links : 1), trial);
  }
  for (const auto& [gain, trial] : trials) {
    const Estimates whole = refit_all(evidence, trial);
    if (!are_determined(evidence, whole)) continue;
    chosen = whole;
    return true;
  }
  return false;
}

}  // namespace

double Evidence::cost(const Estimates& estimates) const {
  const std::vector<double> found = errors(estimates);
  return std::transform_reduce(found.begin(), found.end(), 0.0, std::plus(), squared_loss);
}

Estimates fit_parameters(const Evidence& evidence, FitParameter::Kind last_kind) {
  std::vector<std::size_t> basic;
  std::vector<std::size_t> first;
  std::vector<std::size_t> rivals;
  for (std::size_t i = 0; i < evidence.knobs.size(); ++i) {
    const FitParameter::Kind kind = evidence.knobs[i].kind;
    if (kind > last_kind || evidence.sources_of(i, evidence.simulated).empty()) continue;
    if (kind != FitParameter::Kind::collective_figure) basic.push_back(i);
    // α has to compete with the collectives' figures. If it were fitted first, it would absorb every other
    // fixed cost.
    const bool competes =
        kind == FitParameter::Kind::collective_figure || kind == FitParameter::Kind::overhead;
    (competes ? rivals : first).push_back(i);
  }
  Estimates chosen;
  add_determined(evidence, first, chosen);
  std::ranges::copy(first, std::back_inserter(rivals));
  std::size_t added = 0;
  while (added < std::min(most_collective_figures, evidence.comparisons.size() + 1) &&
         add_most_significant(evidence, rivals, chosen))
    ++added;
  add_determined(evidence, basic, chosen);
  return chosen;
}

}  // namespace icsim
