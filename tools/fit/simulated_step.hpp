#pragma once

#include "fit/steps.hpp"
#include "icsim/scenario/scenario.hpp"

namespace icsim::fit {

Seconds seconds_in(const std::string& text, double unit);
Scenario scenario_of(const std::string& yaml);
/// Fills in the sample's GPU and figures.
StepSample on_platform(StepSample named, const Scenario& scenario);
/// Makes a sample of operators that run one after another, with no simulation.
StepSample sample_of_operators(StepSample named, std::vector<StepSample::Operator> operators);

/// A SimulatedStep is a step that has been simulated with the bundled figures, from which samples are taken.
struct SimulatedStep {
  Scenario scenario;
  RunResult run;

  explicit SimulatedStep(const std::string& yaml);

  /// Makes a sample of those operators of the last stage that `counts` picks.
  StepSample part(StepSample named, const std::function<bool(const Task&)>& counts) const;
  StepSample whole(StepSample named) const;
};

}  // namespace icsim::fit
