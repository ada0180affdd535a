#include "icsim/study/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/platform/router.hpp"
#include "icsim/study/calibrator.hpp"
#include "icsim/study/load_figures.hpp"
#include "icsim/study/nearest_machine.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {
namespace {

using Part = CalibrationRecord::Part;

/// A fit that leaves a greater median error has not explained its curves.
constexpr double most_error = 0.15;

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

void check_curve(const Curve& curve) {
  if (!curve.flaw.empty())
    reject(curve.at, fmt::format("cannot calibrate on this: {}; leave it out", curve.flaw));
  if (curve.grouped > 1)
    reject(curve.at,
           fmt::format("cannot calibrate on this: it issued {} operations as one group; run it without -m",
                       curve.grouped));
  if (curve.ranks == 1)
    reject(curve.at, "with one rank nothing crosses a link; run the test on two GPUs or more");
}

/// Says whether a curve bears on a part. Only large messages between GPUs show the rate of the links that a
/// job uses.
bool measures(const Curve& curve, Part part, const Platform& platform) {
  const bool has_large = std::ranges::any_of(
      curve.points, [](const Curve::Point& point) { return size_bands.back().holds(point.size); });
  const bool is_collective = curve.test == Test::collective;
  const bool streams = is_between_hosts(curve.test) && curve.test != Test::network_latency;
  if (part == Part::collectives) return is_collective;
  if (part == Part::compute)
    return curve.test == Test::gemm || curve.test == Test::memory_read || curve.test == Test::cache_read;
  const bool spans = curve.nodes > 1;
  if (part == Part::network) return spans && (streams || has_large);
  return !spans && !is_kernel(curve.test) && (has_large || streams) &&
         (is_collective || streams || is_between_gpus(curve.test) || platform.gpus().size() == 1);
}

/// A part counts as calibrated only if the fit came near its curves.
void record_parts(const std::vector<Comparison>& comparisons, const Platform& platform,
                  CalibrationRecord& record) {
  for (const Part part : {Part::links, Part::network, Part::collectives, Part::compute}) {
    std::vector<Comparison> own;
    std::ranges::copy_if(comparisons, std::back_inserter(own),
                         [&](const Comparison& each) { return measures(each.curve, part, platform); });
    if (const ErrorSummary errors = errors_in(own); errors.points > 0 && errors.median <= most_error)
      record.parts[part] = errors.median;
  }
}

/// Gives the curves that are neither sick nor of another GPU, or all if there are none, and notes the others.
std::vector<Curve> healthy_curves(std::vector<Comparison> comparisons, const Platform& base,
                                  CalibratedFile& file, std::vector<std::string>& notes) {
  const bool knows_its_gpu =
      !base.gpus().empty() && product_named(base.device(base.gpus().front()).known_as) != nullptr;
  std::array<std::vector<Curve>, 2> healthy_and_others;
  for (Comparison& comparison : comparisons) {
    const Curve curve = comparison.curve;
    diagnose(comparison);
    const bool is_sick = comparison.verdict == Comparison::Verdict::sick;
    const bool is_foreign = knows_its_gpu && !comparison.other_gpu.empty();
    if (is_sick || is_foreign)
      notes.push_back(fmt::format("{}: {}", curve.name,
                                  is_sick ? comparison.findings.front() : comparison.other_gpu + '.'));
    file.is_trusted = file.is_trusted && !is_sick;
    healthy_and_others.at(is_sick || is_foreign ? 1 : 0).push_back(curve);
  }
  const auto& [healthy, others] = healthy_and_others;
  if (others.empty()) return healthy;
  file.is_trusted = file.is_trusted && !healthy.empty();
  if (!healthy.empty()) notes.emplace_back("Those curves are left out of the fit.");
  if (!file.is_trusted)
    notes.emplace_back("Because of those curves, the result is not marked as calibrated.");
  return healthy.empty() ? others : healthy;
}

void add_findings(const CalibratedFile& file, Calibration& result) {
  if (!file.generation.empty())
    result.notes.push_back(
        fmt::format("The software is that of {}: {}.", file.generation, file.generation_source));
  if (result.all.after.median > most_error)
    result.notes.emplace_back(
        "No values within their bounds explain these times: the base is not this machine, or the machine is "
        "unsteady.");
  if (file.lacks_peer_access) result.notes.emplace_back("No pair of GPUs has peer access.");
  for (const FittedValue& fitted : file.values) {
    if (fitted.path.back() == "bandwidth" &&
        (fitted.low > fitted.before * 1.1 || fitted.high < fitted.before * 0.7))
      result.notes.push_back(
          fmt::format("{} is {:.2f} times the base's: check that the base is wired like this machine, and "
                      "that all its links are up.",
                      fitted.key(), fitted.value / fitted.before));
  }
  for (const Comparison& comparison : result.after) {
    std::ranges::copy(slow_pairs(comparison), std::back_inserter(result.slow_pairs));
    for (const std::string& note : comparison.curve.notes)
      result.notes.push_back(fmt::format("{}: {}.", comparison.curve.name, note));
  }
}

}  // namespace

Calibration calibrate(const std::vector<Curve>& curves, const CalibrationSetup& setup) {
  const Predictor base{
      resolve_platform({.kind = Node::Kind::scalar, .text = setup.base, .key = "platform"}, setup.folder),
      Fidelity::packet, setup.workers};
  if (const Node* scale = base.platform.find("scale"))
    reject(scale->key_at, "'scale' makes a what-if of a platform; calibrate one without it");
  std::ranges::for_each(curves, check_curve);
  auto [file, notes, is_wired_otherwise] = choose_start(curves, setup);
  file.lacks_peer_access = shows_no_peer_access(curves);
  file.is_trusted = !is_wired_otherwise;
  const Calibrator first(curves, setup, file);
  const std::vector<Curve> healthy = healthy_curves(first.start().comparisons, first.base(), file, notes);
  std::vector<Comparison> of_healthy;
  std::ranges::copy_if(
      first.start().comparisons, std::back_inserter(of_healthy),
      [&](const Comparison& each) { return std::ranges::count(healthy, each.curve.name, &Curve::name) > 0; });
  const std::size_t values_before = file.values.size();
  add_load_figures(of_healthy, first.base(), file);
  if (file.values.size() > values_before || of_healthy.size() != healthy.size()) of_healthy.clear();

  const Calibrator calibrator(healthy, setup, file, std::move(of_healthy));
  const Calibrator::Trial tested =
      calibrator.fit(calibrator.start(), FitParameter::Kind::collective_figure, true, 3);
  const Calibrator::Trial whole = calibrator.fit(tested, FitParameter::Kind::collective_figure, false, 1);
  file = calibrator.file_with(whole);
  if (file.is_trusted) record_parts(whole.comparisons, calibrator.base(), file.record);
  file.is_trusted = !file.record.parts.empty();
  std::vector<Comparison> before;
  before.reserve(healthy.size());
  for (const Curve& curve : healthy) before.push_back(base.compare(curve));
  Calibration result{read_platform(base.platform).name(),
                     text_of(file, setup.folder),
                     file.values,
                     calibrator.undetermined(whole),
                     {errors_left_out(before), errors_left_out(tested.comparisons)},
                     {errors_in(before), errors_in(whole.comparisons)},
                     crossover_of(read_platform(resolve_calibrated(file, setup.folder)))};
  result.notes = std::move(notes);
  result.before = std::move(before);
  result.after = whole.comparisons;
  for (const auto& [part, error] : file.record.parts)
    result.parts.emplace_back(CalibrationRecord::part_names.at(static_cast<std::size_t>(part)),
                              error.value_or(0));
  add_findings(file, result);
  return result;
}

}  // namespace icsim
