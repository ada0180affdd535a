#include "icsim/study/calibrator.hpp"

#include <algorithm>
#include <cmath>

#include "icsim/core/yaml.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {

Platform machine_named(const std::string& name, const std::filesystem::path& folder) {
  return read_platform(
      resolve_platform({.kind = Node::Kind::scalar, .text = name, .key = "platform"}, folder));
}

std::string text_of(const CalibratedFile& file, const std::filesystem::path& folder) {
  return file.to_text(machine_named(file.base, folder));
}

Node resolve_calibrated(const CalibratedFile& file, const std::filesystem::path& folder) {
  return resolve_platform(parse_yaml(text_of(file, folder), "the calibrated platform"), folder);
}

Calibrator::Calibrator(const std::vector<Curve>& curves, const CalibrationSetup& setup, CalibratedFile file,
                       std::vector<Comparison> known)
    : curves_(curves),
      setup_(setup),
      file_(std::move(file)),
      base_(read_platform(resolve_calibrated(file_, setup.folder))) {
  start_.comparisons = known.empty() ? simulate(file_) : std::move(known);
  parameters_ = parameters_of(base_, start_.comparisons);
  std::erase_if(parameters_, [&](const FitParameter& parameter) {
    return std::ranges::count(file_.values, parameter.value.path, &FittedValue::path) > 0;
  });
  start_.cost = evidence_of(start_, false).cost({});
}

Calibrator::Trial Calibrator::fit(Trial best, FitParameter::Kind last_kind, bool leaves_points_out,
                                  int rounds) const {
  best.cost = evidence_of(best, leaves_points_out).cost(best.estimates);
  Trial last = best;
  for (int round = 0; round < rounds; ++round) {
    const Evidence evidence = evidence_of(last, leaves_points_out);
    last.estimates = fit_parameters(evidence, last_kind);
    const double expected = evidence.cost(last.estimates);
    last.comparisons = simulate(file_with(last));
    last.cost = evidence_of(last, leaves_points_out).cost(last.estimates);
    if (last.cost <= best.cost * 1.05 || (best.estimates.empty() && last.cost < 1e-4)) best = last;
    if (std::abs(last.cost - expected) < 0.02 * expected + 1e-6) break;
  }
  return best;
}

CalibratedFile Calibrator::file_with(const Trial& trial) const {
  const Evidence evidence = evidence_of(trial, false);
  CalibratedFile file = file_;
  for (const auto& [index, estimate] : trial.estimates) {
    const FitParameter& parameter = parameters_[index];
    FittedValue& fitted = file.values.emplace_back(parameter.value);
    fitted.value = estimate.value;
    fitted.low = std::max(parameter.least, estimate.value - 1.96 * estimate.deviation);
    fitted.high = std::min(parameter.most, estimate.value + 1.96 * estimate.deviation);
    fitted.sources = evidence.sources_of(index, trial.estimates);
    if (parameter.kind == FitParameter::Kind::duplex_share) to_duplex_rate(file.values, parameter.link_type);
  }
  return file;
}

std::vector<std::string> Calibrator::undetermined(const Trial& trial) const {
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].is_of_a_link() && !trial.estimates.contains(i))
      keys.push_back(parameters_[i].value.key());
  }
  return keys;
}

/// Turns the last of `values` from a share of both directions' rate into a rate. The link's own rate may be
/// among the other values.
void Calibrator::to_duplex_rate(std::vector<FittedValue>& values, const std::string& type) const {
  const double was = 2 * host_links(base_).front()->spec->bandwidth.value();
  const auto rate = std::ranges::find(values, std::vector<std::string>{"link_types", type, "bandwidth"},
                                      &FittedValue::path);
  FittedValue& duplex = values.back();
  duplex.unit = "B/s";
  duplex.before *= was;
  // A rate that was set before the fit is in the base already.
  const bool is_fitted = rate != values.end() && rate - values.begin() >= std::ssize(file_.values);
  for (double* share : {&duplex.value, &duplex.low, &duplex.high})
    *share *= was * (is_fitted ? rate->value / rate->before : 1);
}

Evidence Calibrator::evidence_of(const Trial& trial, bool leaves_points_out) const {
  return {parameters_, base_.software().costs, trial.comparisons, trial.estimates, leaves_points_out};
}

std::vector<Comparison> Calibrator::simulate(const CalibratedFile& file) const {
  const Predictor predictor{resolve_calibrated(file, setup_.folder), Fidelity::packet, setup_.workers};
  std::vector<Comparison> comparisons;
  for (const Curve& curve : curves_) {
    if (setup_.on_progress) setup_.on_progress("calibrating", comparisons.size(), curves_.size());
    comparisons.push_back(predictor.compare(curve));
  }
  return comparisons;
}

}  // namespace icsim
