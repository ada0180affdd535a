#include "fit/simulated_step.hpp"

#include "icsim/core/yaml.hpp"

namespace icsim::fit {
namespace {

Seconds time_of(const StepSample& sample, const Costs& costs) {
  Seconds sum;
  for (const auto& [compute, count] : sample.operators)
    sum += operator_time(compute, 0, sample.gpu, &costs, sample.launch).time() * count;
  return sum;
}

/// A stage is busy for as long as its GPUs work and communicate, or its host launches.
Seconds busy_time(const StepSample& sample, const Costs& costs) {
  return std::max(time_of(sample, costs) + sample.communicating,
                  pause_time({.launched_layers = sample.launched_layers}, &costs, sample.launch));
}

}  // namespace

Seconds StepSample::priced(const Costs& other) const {
  if (price) return price(other);
  if (launched_layers > 0) return predicted * (busy_time(*this, other) / busy_time(*this, costs));
  return predicted + computing * (time_of(*this, other) / time_of(*this, costs) - 1);
}

Seconds seconds_in(const std::string& text, double unit) { return Seconds(std::stod(text) * unit); }

Scenario scenario_of(const std::string& yaml) {
  return read_scenario(ScenarioFile("step", {parse_yaml(yaml, "a measured step")}).resolved_with({}));
}

StepSample on_platform(StepSample named, const Scenario& scenario) {
  named.generation = scenario.platform->software().generation;
  named.costs = scenario.platform->software().costs;
  named.gpu = scenario.platform->device(scenario.platform->gpus().front());
  named.launch = scenario.conditions.launch;
  return named;
}

StepSample sample_of_operators(StepSample named, std::vector<StepSample::Operator> operators) {
  named.operators = std::move(operators);
  named.predicted = named.computing = time_of(named, named.costs);
  return named;
}

SimulatedStep::SimulatedStep(const std::string& yaml)
    : scenario(scenario_of(yaml)), run(run_scenario(scenario, {.textbook = false}).front()) {}

StepSample SimulatedStep::part(StepSample named, const std::function<bool(const Task&)>& counts) const {
  const Program& program = scenario.programs.front();
  std::vector<StepSample::Operator> operators;
  std::map<std::tuple<std::string_view, Flops, Bytes, const void*>, std::size_t> places;
  for (const Task& task : program.tasks) {
    if (task.stage + 1 != program.stage_memory.size()) continue;
    if (task.is_launching()) named.launched_layers += std::get<Pause>(task.work).launched_layers;
    const auto* compute = std::get_if<Compute>(&task.work);
    if (compute == nullptr || !counts(task)) continue;
    const auto [place, is_new] = places.try_emplace(
        {task.operation, compute->flops, compute->extra_bytes, compute->uneven.get()}, operators.size());
    if (is_new) operators.push_back({*compute});
    ++operators[place->second].count;
  }
  return sample_of_operators(on_platform(std::move(named), scenario), std::move(operators));
}

StepSample SimulatedStep::whole(StepSample named) const {
  named = part(std::move(named), [](const Task&) { return true; });
  named.predicted = run.time;
  named.communicating = run.step.value_or(StepResult()).communication;
  named.computing = run.time - named.communicating;
  return named;
}

}  // namespace icsim::fit
