#include "icsim/serving/step_table.hpp"

#include <algorithm>
#include <utility>

namespace icsim {
namespace {

/// From `least` to `most`, each at most `factor` times the one before.
std::vector<std::size_t> rungs(std::size_t least, std::size_t most, std::size_t factor) {
  std::vector<std::size_t> values;
  for (std::size_t value = least; value < most; value = std::max(value + 1, value * factor))
    values.push_back(value);
  values.push_back(most);
  return values;
}

/// The lower of the two values around `value`, and how far it lies towards the upper.
std::pair<std::size_t, double> place_on(const std::vector<double>& axis, double value) {
  if (axis.size() == 1) return {0, 0};
  const auto lower =
      static_cast<std::size_t>(std::upper_bound(axis.begin() + 1, axis.end() - 1, value) - axis.begin() - 1);
  return {lower, (value - axis[lower]) / (axis[lower + 1] - axis[lower])};
}

}  // namespace

std::vector<ServingResult::Step> StepTable::grid_for(const Serving& serving) {
  struct Range {
    std::size_t least = SIZE_MAX;
    std::size_t most = 0;

    void take(std::size_t value) { *this = {std::min(least, value), std::max(most, value)}; }
  };
  Range decoded;
  Range prefilled;
  for (const ServedRequest& request : serving.requests) {
    decoded.take(request.context + request.prompt);
    decoded.take(request.length() - 1);
    if (request.prompt > 0) prefilled.take(request.context + request.prompt);
    if (request.prompt > 0 && request.context > 0) prefilled.take(request.context);
  }
  const auto fitting = static_cast<std::size_t>(
      std::clamp(serving.kv_tokens / serving.kv_tokens_of(decoded.least + 1), 1.0, 1e9));
  const std::size_t most_batched = std::min({serving.most_batched, serving.requests.size(), fitting});
  std::vector<ServingResult::Step> steps;
  // A decode step grows nearly in proportion to its context, and a prefill faster.
  for (const std::size_t batch : rungs(1, most_batched, 2)) {
    for (const std::size_t context : rungs(decoded.least, decoded.most, 32))
      steps.push_back({{false, batch, context}});
  }
  if (prefilled.most == 0) return steps;
  for (const std::size_t batch : rungs(1, std::min(serving.most_prefilled, most_batched), 8)) {
    for (const std::size_t context : rungs(prefilled.least, prefilled.most, 2))
      steps.push_back({{true, batch, context}});
  }
  return steps;
}

StepTable::StepTable(std::vector<ServingResult::Step> steps) : steps_(std::move(steps)) {
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const StepPoint& point = steps_[i].point;
    Axes& axes = axes_.at(point.is_prefill ? 1 : 0);
    steps_[i].weight = 0;
    if (axes.batches.empty()) axes.first = i;
    if (axes.batches.empty() || axes.batches.back() < static_cast<double>(point.batch))
      axes.batches.push_back(static_cast<double>(point.batch));
    if (axes.batches.size() == 1) axes.contexts.push_back(static_cast<double>(point.context));
  }
}

Seconds StepTable::time(bool is_prefill, double batch, double context, double taken) {
  const Axes& axes = axes_.at(is_prefill ? 1 : 0);
  const auto [row, down] = place_on(axes.batches, batch);
  const auto [column, across] = place_on(axes.contexts, context);
  Seconds sum;
  for (const std::size_t corner : {0, 1, 2, 3}) {
    const double share = (corner / 2 == 1 ? down : 1 - down) * (corner % 2 == 1 ? across : 1 - across);
    if (share == 0) continue;
    ServingResult::Step& step =
        steps_[axes.first + (row + corner / 2) * axes.contexts.size() + column + corner % 2];
    sum += step.time * share;
    step.weight += share * taken;
  }
  return sum;
}

}  // namespace icsim
