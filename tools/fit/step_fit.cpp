#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "fit/stack_fit.hpp"
#include "fit/steps.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/program/validation.hpp"
#include "icsim/study/least_squares.hpp"

namespace icsim::fit {
namespace {

/// The fit starts from these round values, which come from the probe's runs on an H100 and from cuDNN's
/// attention on one. The values for single generations are assumed, and stand where no measurement says
/// otherwise.
constexpr std::string_view compute_guesses = R"(
all:
  gemm: {kernel: 3.5us, memory_efficiency: 0.88, flops_efficiency: 0.7, narrow_efficiency: 0.85}
  attention: {kernel: 20us, memory_efficiency: 0.9, flops_efficiency: 0.4, training_time: 1}
  elementwise: {kernel: 1.5us, memory_efficiency: 0.8, training_efficiency: 0.8}
  host: {launch: 2.5us, step: 1ms, sequence: 10us}
  experts: {kernel: 15us, direct_efficiency: 0.6, forwarded_kernel: 50us, block_rate: 15GB/s, one_sided_kernel: 20us,
            network_latency: 10us, product_efficiency: 0.95, permute_efficiency: 0.5, launch: 3ms}
  sharing: {efficiency: 0.95, copy_efficiency: 0.5}
ampere: {gemm: {kernel: 4.5us, flops_efficiency: 0.78}, attention: {flops_efficiency: 0.55}, elementwise: {kernel: 2us}}
hopper: {attention: {training_time: 0.65}}
blackwell: {gemm: {flops_efficiency: 0.65}}
)";

bool is_by_generation(const Figure& figure) {
  return !figure.key.starts_with("host.") && !figure.key.starts_with("sharing.") &&
         !figure.key.starts_with("experts.") && figure.key != "gemm.narrow_efficiency";
}

Costs guessed_costs(Generation generation) {
  const Node guesses = parse_yaml(std::string(compute_guesses), "first guesses");
  Node figures = *guesses.find("all");
  if (const Node* own = guesses.find(name_of(generation))) overlay(figures, *own);
  return read_software(&figures).costs;
}

/// The measured steps have batches of 4 and 16 only, and include other requests' prefill. Without a bound,
/// the cost of a sequence would absorb that, and be far too high for a large batch.
double upper_bound_of(const Figure& figure) {
  if (figure.key == "host.sequence") return 25e-6;
  return std::holds_alternative<double*>(figure.place) ? 1 : figure.value() * 5;
}

/// Whole steps cannot tell their kernels apart, so the fit must not trade one for another beyond what they do
/// alone on an H100. Large kernels reach over 60 % of its memory bandwidth, and cuDNN's forward and backward
/// attention takes over 60 % of the time that inference's rate gives.
double lower_bound_of(const Figure& figure) {
  const bool is_known = figure.key.ends_with("memory_efficiency") || figure.key == "attention.training_time";
  return is_known ? 0.6 : figure.value() / 5;
}

std::string error_rows(const std::vector<StepSample>& samples, std::string_view suffix) {
  std::map<std::string, std::vector<double>> sets;
  for (const StepSample& sample : samples) sets[sample.set].push_back(sample.predicted / sample.measured - 1);
  std::string text;
  for (const auto& [name, errors] : sets) {
    const ErrorSummary summary = ErrorSummary::of(errors);
    double mean = 0;
    for (const double error : errors) mean += std::abs(error) / static_cast<double>(errors.size());
    text += fmt::format("| {}{} | {} | {} | {} | {} |\n", name, suffix, errors.size(),
                        percent(summary.median), percent(mean), percent(summary.worst));
  }
  return text;
}

}  // namespace

CostsByGeneration fit_compute(const std::vector<StepSample>& samples) {
  constexpr double scatter = 0.03;
  constexpr double pull = 0.06;
  CostsByGeneration fitted;
  std::vector<Unknown> unknowns;
  // These are the figures that each unknown sets.
  std::vector<std::vector<Figure>> places;
  std::map<std::string, std::size_t> shared;
  for (const Generation generation : {Generation::ampere, Generation::hopper, Generation::blackwell}) {
    for (const Figure& figure : compute_figures(fitted[generation] = guessed_costs(generation))) {
      const std::size_t index = is_by_generation(figure)
                                    ? places.size()
                                    : shared.try_emplace(figure.key, places.size()).first->second;
      if (index == places.size())
        unknowns.push_back({figure.value(), lower_bound_of(figure), upper_bound_of(figure)});
      places.resize(unknowns.size());
      places[index].push_back(figure);
    }
  }
  least_squares(unknowns, [&](std::span<const double> values, std::vector<double>& residuals) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (const Figure& figure : places[i]) figure.set(values[i]);
      residuals.push_back(pull * std::log(values[i] / unknowns[i].start));
    }
    for (const StepSample& sample : samples)
      residuals.push_back(
          sample.weight *
          softened(std::log(sample.priced(fitted.at(sample.generation)) / sample.measured), scatter));
  });
  return fitted;
}

std::string compute_yaml(CostsByGeneration fitted) {
  const auto section = [&](std::string_view name, Generation generation) {
    std::vector<Figure> figures = compute_figures(fitted.at(generation));
    std::erase_if(figures, [&](const Figure& figure) { return is_by_generation(figure) == (name == "all"); });
    return yaml_section(name, figures);
  };
  std::string text =
      "# Fitted to measured steps by scripts/fit.sh, which writes this file. docs/llm.md explains each "
      "figure.\n" +
      section("all", Generation::hopper);
  for (const auto& [generation, costs] : fitted) text += section(name_of(generation), generation);
  return text + "# Assumed to be like Ampere: no step was measured on them.\n" +
         section("volta", Generation::ampere) + section("pascal", Generation::ampere);
}

std::string step_accuracy_table(const std::vector<StepSample>& samples) {
  return "| Fitted | Times | Median | Mean | Worst |\n|---|---|---|---|---|\n" + error_rows(samples, "");
}

std::string step_held_out_table(const std::vector<StepSample>& samples) {
  std::set<std::string> families;
  for (const StepSample& sample : samples) families.insert(sample.family);
  std::vector<StepSample> predicted;
  for (const std::string& family : families) {
    std::vector<StepSample> others = samples;
    std::erase_if(others, [&](const StepSample& sample) { return sample.family == family; });
    const CostsByGeneration fitted = fit_compute(others);
    for (const StepSample& sample : samples) {
      if (sample.family == family)
        predicted.emplace_back(sample).predicted = sample.priced(fitted.at(sample.generation));
    }
  }
  return "| Held out | Times | Median | Mean | Worst |\n|---|---|---|---|---|\n" +
         error_rows(predicted, ", held out");
}

std::string step_errors(const std::vector<StepSample>& samples) {
  std::string text;
  for (const StepSample& sample : samples)
    text +=
        fmt::format("{}: {}: {} against {}, {:+.1f} %\n", sample.set, sample.name, to_text(sample.predicted),
                    to_text(sample.measured), (sample.predicted / sample.measured - 1) * 100);
  return text;
}

}  // namespace icsim::fit
