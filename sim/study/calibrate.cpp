#include "icsim/study/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/platform/router.hpp"
#include "icsim/study/calibrated_file.hpp"
#include "icsim/study/knobs.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {
namespace {

/// Pricing holds while the library's choices do, so the curves are simulated again after each fit.
class Calibrator {
 public:
  struct Trial {
    Estimates estimates;
    std::vector<Comparison> comparisons;
    double cost = 0;
  };

  Calibrator(const std::vector<Curve>& curves, const CalibrationSetup& setup, CalibratedFile file)
      : curves_(curves),
        setup_(setup),
        file_(std::move(file)),
        base_(read_platform(resolve(file_, nullptr))) {
    start_.comparisons = simulate(file_);
    knobs_ = knobs_of(base_, start_.comparisons);
  }

  const Trial& start() const { return start_; }
  const Platform& base() const { return base_; }

  Trial fit(Trial best, Knob::Kind last_kind, bool leaves_points_out, int rounds) const {
    best.cost = evidence_of(best, leaves_points_out).cost(best.estimates);
    Trial last = best;
    for (int round = 0; round < rounds; ++round) {
      const Evidence evidence = evidence_of(last, leaves_points_out);
      last.estimates = fit_knobs(evidence, last_kind);
      const double expected = evidence.cost(last.estimates);
      last.comparisons = simulate(file_with(last));
      last.cost = evidence_of(last, leaves_points_out).cost(last.estimates);
      if (last.cost <= best.cost * 1.05 || (best.estimates.empty() && last.cost < 1e-4)) best = last;
      if (std::abs(last.cost - expected) < 0.02 * expected + 1e-6) break;
    }
    return best;
  }

  CalibratedFile file_with(const Trial& trial) const {
    const Evidence evidence = evidence_of(trial, false);
    CalibratedFile file = file_;
    for (const auto& [index, estimate] : trial.estimates) {
      const Knob& knob = knobs_[index];
      FittedValue& fitted = file.values.emplace_back(knob.value);
      fitted.value = estimate.value;
      fitted.low = std::max(knob.least, estimate.value - 1.96 * estimate.deviation);
      fitted.high = std::min(knob.most, estimate.value + 1.96 * estimate.deviation);
      fitted.sources = evidence.sources_of(index, trial.estimates);
      if (knob.kind == Knob::Kind::duplex_share) to_duplex_rate(file.values, knob.link_type);
    }
    return file;
  }

  std::vector<std::string> undetermined(const Trial& trial) const {
    std::vector<std::string> keys;
    for (std::size_t i = 0; i < knobs_.size(); ++i) {
      if (knobs_[i].is_of_a_link() && !trial.estimates.contains(i)) keys.push_back(knobs_[i].value.key());
    }
    return keys;
  }

  Node resolve(const CalibratedFile& file, const Platform* base) const {
    const Node name{.kind = Node::Kind::scalar, .text = file.base, .key = "platform"};
    const std::string text = base != nullptr
                                 ? file.to_text(*base)
                                 : file.to_text(read_platform(resolve_platform(name, setup_.folder)));
    return resolve_platform(parse_yaml(text, "the calibrated platform"), setup_.folder);
  }

 private:
  /// The last value is a share of both directions' rate, and that rate may be among the others.
  void to_duplex_rate(std::vector<FittedValue>& values, const std::string& type) const {
    const double was = 2 * host_links(base_).front()->spec->bandwidth.value();
    const auto rate = std::ranges::find(values, std::vector<std::string>{"link_types", type, "bandwidth"},
                                        &FittedValue::path);
    FittedValue& duplex = values.back();
    duplex.unit = "B/s";
    duplex.before *= was;
    for (double* share : {&duplex.value, &duplex.low, &duplex.high})
      *share *= was * (rate != values.end() ? rate->value / rate->before : 1);
  }

  Evidence evidence_of(const Trial& trial, bool leaves_points_out) const {
    return {knobs_, base_.software().costs, trial.comparisons, trial.estimates, leaves_points_out};
  }

  std::vector<Comparison> simulate(const CalibratedFile& file) const {
    const Predictor predictor{resolve(file, &base_), Fidelity::packet, setup_.workers};
    std::vector<Comparison> comparisons;
    for (const Curve& curve : curves_) {
      if (setup_.on_progress) setup_.on_progress("calibrating", comparisons.size(), curves_.size());
      comparisons.push_back(predictor.compare(curve));
    }
    return comparisons;
  }

  const std::vector<Curve>& curves_;
  const CalibrationSetup& setup_;
  CalibratedFile file_;
  Platform base_;
  Trial start_;
  std::vector<Knob> knobs_;
};

/// The generation sets NCCL's choices, which no figure can make up for. Where no file names the GPU, the
/// smallest collective is tried on each.
void choose_generation(const std::vector<Curve>& curves, const CalibrationSetup& setup, Generation own,
                       CalibratedFile& file) {
  std::vector<Curve> sample;
  for (const Curve& curve : curves) {
    if (const std::optional<Generation> named = generation_of(curve.gpu)) {
      if (named != own)
        file = {file.base, std::string(name_of(*named)), fmt::format("{} ran on {}", curve.name, curve.gpu),
                file.lacks_peer_access};
      return;
    }
    if (curve.test == Test::collective && curve.stack != Stack::ideal &&
        (sample.empty() || curve.ranks < sample.front().ranks))
      sample = {curve};
  }
  if (sample.empty()) return;
  const auto cost_on = [&](const CalibratedFile& candidate) {
    const Calibrator calibrator(sample, setup, candidate);
    return calibrator.fit(calibrator.start(), Knob::Kind::overhead, false, 2).cost;
  };
  double to_beat = cost_on(file) * 0.6;
  for (const Generation other :
       {Generation::volta, Generation::ampere, Generation::hopper, Generation::blackwell}) {
    const CalibratedFile candidate{file.base, std::string(name_of(other)),
                                   fmt::format("fits {} best", sample.front().name), file.lacks_peer_access};
    const double cost = other == own ? to_beat : cost_on(candidate);
    if (cost < to_beat) file = candidate;
    to_beat = std::min(to_beat, cost);
  }
}

bool shows_no_peer_access(const std::vector<Curve>& curves) {
  bool has_pairs = false;
  for (const Curve& curve : curves) {
    if (curve.test != Test::peer_write) continue;
    if (!std::ranges::all_of(curve.points, &Curve::Point::is_staged)) return false;
    has_pairs = true;
  }
  return has_pairs;
}

ErrorSummary errors_left_out(const std::vector<Comparison>& comparisons) {
  std::vector<double> errors;
  for (const Comparison& comparison : comparisons) {
    for (std::size_t i = 0; i < comparison.predictions.size(); ++i) {
      if (Evidence::is_left_out(i)) errors.push_back(comparison.error(i));
    }
  }
  return ErrorSummary::of(errors);
}

std::optional<Calibration::Crossover> crossover_of(const Platform& platform) {
  if (platform.gpus().size() < 2) return std::nullopt;
  Router router(platform);
  const std::optional<PathCrossover> found =
      path_crossover(platform, router.between(platform.gpus()[0], platform.gpus()[1]), SoftwareCost::paid);
  return found ? std::optional(Calibration::Crossover{found->fast, found->slow, found->bytes}) : std::nullopt;
}

void add_findings(std::vector<Comparison> comparisons, const CalibratedFile& file, Calibration& result) {
  if (!file.generation.empty())
    result.notes.push_back(
        fmt::format("The software is that of {}: {}.", file.generation, file.generation_source));
  if (result.all.after.median > 0.15)
    result.notes.emplace_back(
        "No values within their bounds explain these times: the base is not this machine, or the machine is "
        "unsteady.");
  if (file.lacks_peer_access) result.notes.emplace_back("No pair of GPUs has peer access.");
  for (const FittedValue& fitted : file.values) {
    if (fitted.path.back() == "bandwidth" &&
        (fitted.low > fitted.before * 1.1 || fitted.high < fitted.before * 0.7))
      result.notes.push_back(fmt::format(
          "{} is {:.2f} times the base's: check that the base has this machine's links, and that all are up.",
          fitted.key(), fitted.value / fitted.before));
  }
  for (Comparison& comparison : comparisons) {
    std::ranges::copy(slow_pairs(comparison), std::back_inserter(result.slow_pairs));
    diagnose(comparison);
    for (const std::string& note : comparison.curve.notes) {
      if (!note.starts_with("it ran on"))
        result.notes.push_back(fmt::format("{}: {}.", comparison.curve.name, note));
    }
    if (comparison.verdict == Comparison::Verdict::sick)
      result.notes.push_back(fmt::format("{}: {}", comparison.curve.name, comparison.findings.front()));
  }
}

}  // namespace

Calibration calibrate(const std::vector<Curve>& curves, const CalibrationSetup& setup) {
  const Predictor base{
      resolve_platform({.kind = Node::Kind::scalar, .text = setup.base, .key = "platform"}, setup.folder),
      Fidelity::packet, setup.workers};
  if (const Node* scale = base.platform.find("scale"))
    reject(scale->key_at, "'scale' makes a what-if of a platform; calibrate one without it");
  std::vector<Comparison> before;
  for (const Curve& curve : curves) {
    if (!curve.flaw.empty())
      reject(curve.at,
             fmt::format("cannot calibrate on this: {}; give the tool's output unchanged", curve.flaw));
    if (curve.ranks == 1)
      reject(curve.at, "with one rank nothing crosses a link; run the test on two GPUs or more");
    before.push_back(base.compare(curve));
  }
  const Platform platform = read_platform(base.platform);
  CalibratedFile file{.base = setup.base, .lacks_peer_access = shows_no_peer_access(curves)};
  choose_generation(curves, setup, platform.software().generation, file);

  const Calibrator calibrator(curves, setup, file);
  const Calibrator::Trial tested = calibrator.fit(calibrator.start(), Knob::Kind::collective_figure, true, 3);
  const Calibrator::Trial whole = calibrator.fit(tested, Knob::Kind::collective_figure, false, 1);
  file = calibrator.file_with(whole);
  Calibration result{platform.name(),
                     file.to_text(calibrator.base()),
                     file.values,
                     calibrator.undetermined(whole),
                     {errors_left_out(before), errors_left_out(tested.comparisons)},
                     {errors_in(before), errors_in(whole.comparisons)},
                     crossover_of(read_platform(calibrator.resolve(file, &calibrator.base())))};
  add_findings(whole.comparisons, file, result);
  result.before = std::move(before);
  result.after = whole.comparisons;
  return result;
}

}  // namespace icsim
