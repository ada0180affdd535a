#include "icsim/workload/llm/memory_advice.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include <fmt/format.h>

#include "icsim/workload/llm/placement.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_named = 4;
/// This many remedies at the end of the list are *widenings*, which move GPUs from the replicas to another
/// axis.
constexpr std::size_t widenings = 4;

/// A Remedy changes a training step without changing its GPUs, and describes the change. It gives an empty
/// text if it does not apply.
using Remedy = std::function<std::string(Step&)>;

bool fills_its_replicas(const Step& step) {
  const Parallel& parallel = step.parallel;
  return step.batch % (parallel.dp * parallel.ep * step.sequences() *
                       (parallel.virtual_stages > 1 ? parallel.pp : 1)) ==
         0;
}

/// Moves GPUs from the replicas to another axis, doubling it until the step fits or it reaches `most`.
Remedy widening(std::string_view key, std::size_t Parallel::*axis, std::size_t most,
                const Platform& platform) {
  return [=, &platform](Step& step) {
    std::string text;
    for (Step wider = step; wider.parallel.dp % 2 == 0 && wider.parallel.*axis * 2 <= most;) {
      wider.parallel.dp /= 2;
      wider.parallel.*axis *= 2;
      if (!fills_its_replicas(wider)) continue;
      step = wider;
      text = fmt::format("raise {} to {} with dp {}", key, step.parallel.*axis, step.parallel.dp);
      if (fits_in_memory(step, platform)) break;
    }
    return text;
  };
}

/// Lists the remedies, with the cheapest first. They keep TP inside an NVLink domain.
std::vector<Remedy> remedies_for(const Step& step, const Platform& platform) {
  const Model& model = step.model;
  const Parallel& parallel = step.parallel;
  const auto setting = []<class Value>(Value Step::*key, Value value, const char* text) -> Remedy {
    return [=](Step& own) { return std::exchange(own.*key, value) != value ? text : ""; };
  };
  const Remedy split_sequence = [](Step& own) {
    return own.parallel.tp > 1 && !std::exchange(own.parallel.sequence, true) ? "set 'sequence: true'" : "";
  };
  const Remedy shard_weights = [](Step& own) {
    own.shards_optimizer = true;
    return !std::exchange(own.shards_weights, true) ? "set 'weights: sharded'" : "";
  };
  const Remedy lower_micro_batch = [](Step& own) {
    return std::exchange(own.micro_batch, 1) > 1 ? "lower micro_batch to 1" : "";
  };
  // TP can double only while it still divides the heads, which is up to the largest power of two that divides
  // their number.
  const auto even_part = [](std::size_t count) { return std::size_t{1} << std::countr_zero(count); };
  const std::size_t most_tp = std::has_single_bit(parallel.tp) ? even_part(model.heads) : parallel.tp;
  const std::size_t kv_tp = std::has_single_bit(model.kv_parts()) ? most_tp : even_part(model.kv_parts());
  const bool keeps_scores = !step.fuses_attention && step.recompute == Recompute::none;
  return {
      split_sequence,
      setting(&Step::shards_optimizer, true, "set 'optimizer: sharded'"),
      setting(&Step::recompute, keeps_scores ? Recompute::selective : step.recompute,
              "set 'recompute: selective'"),
      lower_micro_batch,
      shard_weights,
      setting(&Step::recompute, Recompute::full, "set 'recompute: full'"),
      widening("pp", &Parallel::pp, model.layers / parallel.virtual_stages, platform),
      widening("ep", &Parallel::ep, model.experts.count * parallel.gpus_of_expert() / parallel.tp, platform),
      widening("tp", &Parallel::tp,
               parallel.expert_tp > 0 ? 0 : std::min({most_tp, kv_tp, domain_size(platform)}), platform),
      widening("cp", &Parallel::cp, step.context / 1024, platform)};
}

/// Gives those of the remedies that work alone, or else the fewest that work together.
std::vector<std::string> advice_on_training(const Step& step, const Platform& platform) {
  std::vector<Remedy> remedies = remedies_for(step, platform);
  const auto advice_of = [&](std::span<const Remedy> some) {
    Step changed = step;
    std::vector<std::string> texts;
    for (const Remedy& remedy : some) {
      if (fits_in_memory(changed, platform)) break;
      if (std::string text = remedy(changed); !text.empty()) texts.push_back(std::move(text));
    }
    return fits_in_memory(changed, platform) ? fmt::format("{}", fmt::join(texts, " and ")) : "";
  };
  std::vector<std::string> advice;
  for (const Remedy& remedy : remedies) {
    if (std::string text = advice_of({&remedy, 1}); !text.empty()) advice.push_back(std::move(text));
  }
  if (!advice.empty()) return advice;
  // A widening that does not help still uses up the replicas, so each in turn gets to be the first.
  for (std::size_t left = widenings; advice_of(remedies).empty();
       remedies.erase(remedies.end() - static_cast<std::ptrdiff_t>(left--))) {
    if (left == 0) return {};
  }
  for (std::size_t i = remedies.size(); i-- > 0;) {
    std::vector<Remedy> fewer = remedies;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (!advice_of(fewer).empty()) remedies = std::move(fewer);
  }
  return {advice_of(remedies)};
}

std::vector<std::string> advice_on_inference(const Step& step, const Platform& platform) {
  const std::size_t most_tp = std::max(domain_size(platform), platform.gpus().size() / platform.nodes());
  std::vector<std::string> fitting;
  Step other = step;
  other.gpus = platform.gpus();
  for (const Parallel& layout : instance_layouts(step.model, platform.gpus().size())) {
    other.parallel = layout;
    other.parallel.sequence = step.parallel.sequence;
    if (fitting.size() < most_named && layout.tp <= most_tp && fits_in_memory(other, platform))
      fitting.push_back(other.parallel.text());
  }
  if (fitting.empty()) return {};
  return {fmt::format("use a layout that fits: {}", fmt::join(fitting, ", "))};
}

}  // namespace

std::string advice_on_memory(const Step& step, const Platform& platform, std::size_t largest) {
  std::vector<std::string> advice =
      step.trains() ? advice_on_training(step, platform) : advice_on_inference(step, platform);
  Step shortest = step;
  shortest.context = step.parallel.cp;
  if (advice.empty())
    advice.emplace_back(fits_in_memory(shortest, platform) ? "add nodes or lower the context" : "add nodes");
  if (largest > 0 && !step.trains()) advice.insert(advice.begin(), fmt::format("lower batch to {}", largest));
  advice.resize(std::min(advice.size(), most_named));
  return fmt::format("{}", fmt::join(advice, ", or "));
}

}  // namespace icsim
