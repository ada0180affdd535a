#include "icsim/serving/step_times.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace icsim::serving {
namespace {

using Rungs = std::vector<double>;

/// Gives the *rungs* of an axis, which are the values at which it is simulated. They double from `first`, and
/// from `fine` up to `coarse` there is one more half way between each two.
Rungs doubling(double first, double fine = 0, double coarse = 0) {
  Rungs rungs;
  for (int i = 0; i < 48; ++i) {
    rungs.push_back(std::ldexp(first, i));
    if (rungs.back() >= fine && rungs.back() < coarse) rungs.push_back(rungs.back() * 1.5);
  }
  return rungs;
}

Rungs from_zero(Rungs rungs) {
  rungs.insert(rungs.begin(), 0);
  return rungs;
}

// The rungs are finer where times bend: where products go from being bound by memory to being bound by
// arithmetic, and while more tokens still wake more experts. A step with prompts is mostly beyond both.
const Rungs decode_tokens = doubling(1, 2, 2048);
const Rungs prompt_tokens = doubling(1, 64, 1024);
const Rungs octaves = doubling(1);
const Rungs decode_others{0, 1.0 / 64, 1.0 / 16, 0.25, 0.5, 0.75, 1};
const Rungs prompt_others{0, 0.125, 0.25, 0.5, 1};
const Rungs few_others{0, 0.25, 1};
const Rungs attention_seconds = from_zero(doubling(1e-4, 0, 1e3));

/// Splits each shape of a blend between the two rungs around its value on one axis.
void split_along(StepTimes::Blend& blend, double StepShape::*axis, const Rungs& rungs) {
  const double value = blend.front().first.*axis;
  const auto upper = std::upper_bound(rungs.begin() + 1, rungs.end() - 1, value);
  const double share = (value - upper[-1]) / (*upper - upper[-1]);
  if (share == 0 || share == 1) return;
  for (std::size_t i = 0, count = blend.size(); i < count; ++i) {
    blend.push_back({blend[i].first, blend[i].second * share});
    blend.back().first.*axis = *upper;
    blend[i].first.*axis = upper[-1];
    blend[i].second *= 1 - share;
  }
}

std::vector<double> tokens_by_rank(const StepShape& shape, std::size_t ranks, const StepTimes::Ranks& hit) {
  std::vector<double> tokens(ranks);
  double left = std::round(shape.tokens * (1 + shape.others * static_cast<double>(ranks - 1)));
  std::vector<std::size_t> open;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    if (std::ranges::count(hit, rank) == 0) open.push_back(rank);
  }
  const auto give = [&](std::size_t rank, double count) {
    tokens[rank] = count;
    left = std::max(0.0, left - count);
  };
  if (!hit.empty()) give(hit.front(), std::round(shape.tokens * shape.hit));
  if (hit.empty() || shape.hit < 1) {
    give(open.front(), shape.tokens);
    open.erase(open.begin());
  }
  if (!hit.empty()) open.insert(open.begin(), hit.begin() + 1, hit.end());
  for (std::size_t i = 0; i < open.size(); ++i) {
    const double most = i + 1 < hit.size() ? tokens[hit.front()] : shape.tokens;
    give(open[i], std::min(most, std::floor(left / static_cast<double>(open.size() - i))));
  }
  return tokens;
}

double nearest(const Rungs& rungs, double value) {
  return std::ranges::min(rungs, {}, [&](double rung) { return std::abs(rung - value); });
}

}  // namespace

double StepTimes::seconds_of(const Compute& attention) const {
  const OperatorTime time = runs_.time_of(attention, gpus_.front());
  return OperatorTime{.bounds = time.bounds, .is_real = time.is_real}.time().value();
}

StepShape StepTimes::shape_of(const StageWork& work, const Ranks& hit) const {
  const double most = std::ranges::max(work.tokens);
  const double others = std::accumulate(work.tokens.begin(), work.tokens.end(), -most);
  double on_hit = 0;
  for (const std::size_t rank : hit) on_hit = std::max(on_hit, work.tokens[rank]);
  return {work.has_prompts, most,
          model_.ranks > 1 ? others / (most * static_cast<double>(model_.ranks - 1)) : 0,
          model_.overlaps_attention ? seconds_of(work.attention) : 0, on_hit / most};
}

StepTimes::Blend StepTimes::around(const StepShape& shape) {
  Blend blend{{shape, 1}};
  split_along(blend, &StepShape::tokens, shape.has_prompts ? prompt_tokens : decode_tokens);
  split_along(blend, &StepShape::others, shape.has_prompts ? prompt_others : decode_others);
  split_along(blend, &StepShape::attention, attention_seconds);
  split_along(blend, &StepShape::hit, prompt_others);
  return blend;
}

StepTimes::Blend StepTimes::coarsely_around(const StepShape& shape) {
  Blend blend{{{shape.has_prompts, shape.tokens, shape.others, nearest(attention_seconds, shape.attention),
                shape.hit},
               1}};
  split_along(blend, &StepShape::tokens, octaves);
  split_along(blend, &StepShape::others, few_others);
  split_along(blend, &StepShape::hit, few_others);
  return blend;
}

Program StepTimes::write(std::span<const DeviceId> gpus, std::size_t stage, StagePart part,
                         const StepShape& shape, const Ranks& hit) const {
  StageWork work{tokens_by_rank(shape, model_.ranks, hit), shape.has_prompts};
  if (model_.overlaps_attention) {
    // Prompts' attention is bound by arithmetic, and decoding's by memory.
    const AttentionWork unit = shape.has_prompts ? AttentionWork{Flops(1e12)} : AttentionWork{.bytes = 1e9};
    AttentionWork wanted;
    if (const double each = seconds_of(model_.attention(unit, 0, stage)); each > 0)
      wanted.add(unit, shape.attention / each);
    work.attention = model_.attention(wanted, 0, stage);
  }
  return model_.write(gpus, stage, part, work);
}

const StepSample& StepTimes::sample(std::size_t stage, StagePart part, const StepShape& shape) {
  const Key key{stage, part, shape.has_prompts, shape.tokens, shape.others, shape.attention, shape.hit};
  if (const auto known = samples_.find(key); known != samples_.end()) return known->second;
  return samples_.emplace(key, runs_.run(write(gpus_, stage, part, shape, hit_), events_)).first->second;
}

}  // namespace icsim::serving
