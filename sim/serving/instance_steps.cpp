#include "icsim/serving/instance_steps.hpp"

#include <algorithm>
#include <bit>

namespace icsim::serving {

InstanceSteps::InstanceSteps(const InstancePlace& at)
    : place(at), log{.timelines = std::vector(at.pool.model->stages.size(), SpanTrack(at.track_budget))} {
  constexpr double many = 1e9;
  for (std::size_t stage = 0; stage < model().stages.size() && unit_times_.memory == Seconds(); ++stage) {
    const Roofline times =
        at.runs.time_of(model().attention({Flops(many), many}, 0, stage), at.gpus.front()).bounds;
    unit_times_ = {times.memory / many, times.arithmetic / many};
  }
}

std::span<const DeviceId> InstanceSteps::gpus_of(std::size_t stage) const {
  const std::size_t count = model().ranks * model().rank_gpus;
  return place.gpus.subspan(stage * count, count);
}

void InstanceSteps::describe(std::size_t stage, const StepWork& step, StageWork& work) const {
  const StepWork::Rank* slowest = &step.ranks.front();
  double longest = -1;
  work.tokens.clear();
  work.sequences = 0;
  for (const StepWork::Rank& rank : step.ranks) {
    work.tokens.push_back(rank.tokens);
    work.sequences = std::max(work.sequences, rank.sequences);
    const double memory = unit_times_.memory.value() * rank.attention.bytes;
    const double arithmetic =
        unit_times_.arithmetic.value() * (rank.attention.flops + rank.attention.idle).value();
    const double square = memory * memory + arithmetic * arithmetic;
    if (square > longest) slowest = &rank;
    longest = std::max(longest, square);
  }
  work.has_prompts = step.prompt_tokens > 0;
  work.attention = model().attention(slowest->attention, slowest->tokens, stage);
  const ServedModel::Stage& own = model().stages[stage];
  const Costs* costs = work.has_prompts ? place.runs.costs : nullptr;
  work.launching = costs != nullptr
                       ? costs->serving.layer * own.layers + costs->serving.latent_layer * own.latent_layers
                       : Seconds();
}

void InstanceSteps::note_time(std::size_t stage, bool has_prompts, const TimeSplit& split) {
  log.split += split;
  if (log.timelines[stage].is_recording() && split.total() > Seconds())
    log.timelines[stage].add(
        {std::max(Seconds(), now() - split.total()), now(), split, place.tasks.of_steps(has_prompts)});
}

void InstanceSteps::note_step(std::size_t stage, const StepWork& step, const StageWork& work, Seconds time) {
  const double context = work.has_prompts ? static_cast<double>(step.prompt_tokens)
                                          : step.context / static_cast<double>(step.decoding);
  const auto size_of = [](std::size_t count) { return static_cast<int>(std::bit_width(count)); };
  StepLog::LikeSteps& like =
      log.like_steps[{work.has_prompts, size_of(step.decoding), size_of(static_cast<std::size_t>(context))}];
  like.time += time;
  if (stage + 1 < model().stages.size()) return;
  if (like.count++ == 0) like.example = work;
  like.batch += static_cast<double>(step.decoding);
  like.context += context;
}

}  // namespace icsim::serving
