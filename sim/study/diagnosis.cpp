#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/study/device_tests.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {
namespace {

using Verdict = Comparison::Verdict;
using Point = Curve::Point;

Rate algbw(const Point& point) { return point.size / point.time; }

void conclude(Comparison& comparison, Verdict verdict, std::string finding) {
  comparison.verdict = std::max(comparison.verdict, verdict);
  comparison.findings.push_back(std::move(finding));
}

/// Gives the reasons why a healthy machine might differ from the prediction, or an empty text.
std::string excuses_of(const Comparison& comparison) {
  std::vector<std::string> excuses = comparison.curve.doubts;
  if (!comparison.other_gpu.empty()) excuses.insert(excuses.begin(), comparison.other_gpu);
  return join_some(excuses, 4, "; ");
}

/// Finds the sizes that took much longer than a larger one. No healthy machine moves more data in less time.
void find_spikes(Comparison& comparison) {
  std::vector<Point> points = comparison.curve.points;
  std::ranges::sort(points, std::greater(), &Point::size);
  std::vector<std::string> spikes;
  Seconds least = max_simulated_time;
  for (const Point& point : points) {
    if (point.time > least * 1.3 && point.size >= size_bands.front().below)
      spikes.insert(spikes.begin(), to_text(point.size));
    least = std::min(least, point.time);
  }
  if (spikes.empty()) return;
  comparison.findings.push_back(
      fmt::format("The machine was slower at {} than at a larger size: noise or a poor choice by the "
                  "library, which the model leaves out.",
                  join_some(spikes, 6)));
}

void judge_large_sizes(Comparison& comparison) {
  const std::vector<Point>& points = comparison.curve.points;
  const Point& largest = *std::ranges::max_element(points, {}, &Point::size);
  const Point& fastest = *std::ranges::max_element(points, {}, algbw);
  // nccl-tests overlaps successive runs of an operation with a root. Only the largest sizes gain little from
  // that, so only they are compared.
  const bool overlaps =
      comparison.curve.op && has_root(*comparison.curve.op) && largest.size > Bytes(256 << 20);
  const ErrorSummary errors = errors_in(
      {&comparison, 1}, overlaps ? SizeBand{"", Bytes((256 << 20) + 1), max_size} : size_bands.back());
  if (errors.points == 0) return;
  if (algbw(largest) < algbw(fastest) * 0.7 && comparison.curve.flaw.empty()) {
    conclude(comparison, Verdict::sick,
             fmt::format("The machine looks sick: algbw falls from {} at {} to {} at {}, and on healthy "
                         "links it does not fall. Look for link errors, retransmission or other traffic.",
                         to_text(algbw(fastest)), to_text(fastest.size), to_text(algbw(largest)),
                         to_text(largest.size)));
  } else if (const std::string excuses = excuses_of(comparison);
             std::abs(errors.bias) > 0.2 && !excuses.empty()) {
    conclude(
        comparison, Verdict::differs,
        fmt::format(
            "Large messages reach {} of the predicted rate, but that need not be the machine's fault: {}.",
            percent(1 + errors.bias), excuses));
  } else if (errors.bias < -0.8) {
    conclude(comparison, Verdict::sick,
             fmt::format("The machine looks sick: large messages reach {} of the predicted rate, far beyond "
                         "the model's error. Look for a fallback to TCP, no peer access or GPUDirect, or "
                         "links that are down; or else this is not its platform.",
                         percent(1 + errors.bias)));
  } else if (std::abs(errors.bias) > 0.2 &&
             comparison.predictions[&largest - points.data()].local.of_rate == host_memory_type) {
    conclude(comparison, Verdict::differs,
             fmt::format("Large messages reach {} of the predicted rate, which host memory sets. Check the "
                         "CPUs' number and memory_bandwidth, and whether the GPUs have peer access.",
                         percent(1 + errors.bias)));
  } else if (std::abs(errors.bias) > 0.2) {
    conclude(comparison, Verdict::differs,
             fmt::format("Large messages reach {} of the predicted rate, so the machine's links are {} than "
                         "the platform's. Check their number and rate{}.",
                         percent(1 + errors.bias), errors.bias < 0 ? "fewer or slower" : "more or faster",
                         errors.bias < 0 ? ", and whether one is down or unhealthy" : ""));
  }
}

void judge_small_sizes(Comparison& comparison) {
  if (comparison.curve.grouped > 1)
    return conclude(
        comparison, Verdict::differs,
        fmt::format("It issued {} operations as one group (agg iters), which share their fixed costs. icsim "
                    "predicts single ones, so only the large sizes compare; run it without -m.",
                    comparison.curve.grouped));
  const ErrorSummary errors = errors_in({&comparison, 1}, {"", Bytes(), size_bands.back().from});
  if (std::abs(errors.bias) <= 0.2 || comparison.verdict == Verdict::sick) return;
  conclude(comparison, Verdict::differs,
           fmt::format("Small messages take {:.2g} times the predicted time, so the fixed costs differ: the "
                       "launch mode, the host, the library's version or the kind of network.",
                       1 / (1 + errors.bias)));
}

void judge_device_test(Comparison& comparison) {
  std::vector<std::string> slow;
  for (const SlowPair& pair : slow_pairs(comparison)) slow.push_back(pair.text());
  if (!slow.empty())
    conclude(comparison, Verdict::differs,
             fmt::format("Slower than their like: {}. {}.", join_some(slow, 8, "; "),
                         comparison.curve.doubts.empty()
                             ? "Look for a link that is down or narrow, or a path that the platform lacks"
                             : "That need not be a fault: " + excuses_of(comparison)));
  const double bias = errors_in({&comparison, 1}).bias;
  if (std::abs(bias) > 0.2)
    conclude(
        comparison, Verdict::differs,
        fmt::format("It takes {:.2g} times the predicted time; icsim calibrate fits that.", 1 / (1 + bias)));
}

}  // namespace

std::vector<SlowPair> slow_pairs(const Comparison& comparison) {
  const Curve& curve = comparison.curve;
  std::vector<SlowPair> slow;
  if (curve.test == Test::collective || is_kernel(curve.test) || is_window(curve.test) ||
      is_between_hosts(curve.test))
    return slow;
  std::map<std::tuple<Bytes, bool, std::string>, std::vector<std::size_t>> classes;
  for (std::size_t i = 0; i < curve.points.size(); ++i)
    classes[{curve.points[i].size, curve.points[i].is_staged, comparison.predictions[i].local.of_rate}]
        .push_back(i);
  for (const auto& [traits, points] : classes) {
    // Small copies are timed with their launch, which scatters.
    if (!is_latency(curve.test) && std::get<Bytes>(traits) < size_bands.back().from) continue;
    std::vector<double> slowness;
    for (const std::size_t i : points) slowness.push_back(1 / (1 + comparison.error(i)));
    const double usual = quantile(slowness, 0.5);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Point& point = curve.points[points[i]];
      if (slowness[i] > usual * 1.1)
        slow.push_back({curve.test, point.gpu,
                        is_between_gpus(curve.test) ? std::optional(point.peer) : std::nullopt,
                        slowness[i] / usual});
    }
  }
  std::ranges::stable_sort(slow, std::greater(), &SlowPair::factor);
  return slow;
}

void diagnose(Comparison& comparison) {
  const Curve& curve = comparison.curve;
  for (const std::string& symptom : curve.symptoms) {
    if (curve.nodes > 1 || symptom.find("TCP") == std::string::npos)
      conclude(comparison, Verdict::sick, fmt::format("The machine looks sick: {}.", symptom));
  }
  if (!curve.flaw.empty()) {
    conclude(comparison, Verdict::differs, fmt::format("This cannot be compared as it is: {}.", curve.flaw));
    comparison.curve.doubts.push_back(curve.flaw);
  }
  if (!comparison.other_gpu.empty()) comparison.curve.notes.push_back(comparison.other_gpu);
  if (curve.test != Test::collective) return judge_device_test(comparison);
  if (curve.ranks == 1)
    return conclude(
        comparison, Verdict::differs,
        "With one rank nothing crosses a link: the times are of a local copy, which is not modelled.");
  judge_large_sizes(comparison);
  judge_small_sizes(comparison);
  find_spikes(comparison);
  if (curve.op && has_root(*curve.op))
    comparison.findings.emplace_back(
        "nccl-tests overlaps each run of this operation with the next, so from 1 to 256 MiB it shows less "
        "than one alone takes.");
}

}  // namespace icsim
