#include "icsim/workload/llm/remarks.hpp"

#include <numeric>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/workload/llm/memory_advice.hpp"
#include "icsim/workload/llm/placement.hpp"

namespace icsim {
namespace {

std::vector<std::string> warnings_of_idle_keys(const Step& step) {
  const Parallel& parallel = step.parallel;
  std::vector<std::string> warnings;
  if (parallel.tp == 1 && (step.algorithm.name != "auto" || step.protocol))
    warnings.emplace_back("'algorithm' and 'protocol' have no effect without TP");
  if (step.asks_two_batches && !step.exchanges_tokens())
    warnings.emplace_back(
        "'two_batch_overlap' has no effect, since no tokens travel to experts on other GPUs");
  if (step.shards_weights && parallel.dp * parallel.cp * parallel.ep == 1)
    warnings.emplace_back("'weights: sharded' saves nothing with one replica; raise dp");
  const auto is_impossible = [&](const Routing& routing) {
    const std::vector<double>& counts = routing.counts;
    return !counts.empty() && std::ranges::max(counts) * real(step.model.experts.per_token) >
                                  std::accumulate(counts.begin(), counts.end(), 0.0);
  };
  if (is_impossible(step.routing) || std::ranges::any_of(step.further_routings, is_impossible))
    warnings.emplace_back("'counts' gives an expert more than all the tokens; the others get the excess");
  const bool scatters = parallel.sequence || step.scatters_tokens();
  for (const auto& [op, time] : step.measured) {
    const bool has_dense_layer = !step.model.has_experts(0);
    const bool is_used = op == Op::all_to_all ? step.exchanges_tokens()
                         : op == Op::all_reduce
                             ? parallel.tp > 1 && !parallel.sequence && (!scatters || has_dense_layer)
                             : parallel.tp > 1 && (scatters || (op == Op::all_gather && parallel.pp > 1));
    if (!is_used)
      warnings.push_back(
          fmt::format("the measured {} has no effect: {} has none", name_of(op), parallel.text()));
  }
  return warnings;
}

}  // namespace

std::vector<std::string> warnings_on(const Step& step, const Platform& platform, const Program& program) {
  std::vector<std::string> warnings = warnings_of_idle_keys(step);
  if (std::optional<std::string> straddling = warning_of_straddling(step, platform))
    warnings.push_back(std::move(*straddling));
  if (const MemoryUse fullest = program.memory.value_or(MemoryUse()); !fullest.fits())
    warnings.push_back(fmt::format("the model does not fit: a GPU needs {} and has {}; {}",
                                   decimal_text(fullest.total()),
                                   decimal_text(fullest.capacity + fullest.kv_capacity.value_or(Bytes())),
                                   advice_on_memory(step, platform, program.facts.largest_batch)));
  return warnings;
}

std::vector<std::string> notes_on(const Step& step, const Platform& platform, const Program& program) {
  std::vector<std::string> notes;
  if (const std::optional<Quantization>& own = step.model.quantization) {
    notes.push_back(fmt::format("The checkpoint has {}{}.", own->text,
                                step.quantization ? ""
                                : step.trains()   ? ", which training does not use"
                                                  : ", but the scenario's dtype wins"));
  }
  std::ranges::copy(step.model.approximations, std::back_inserter(notes));
  const unsigned bits = bits_of(step.precision);
  const Device& gpu = platform.device(step.gpus.front());
  if (bits < 16 && gpu.peak_flops(bits) == gpu.flops_16bit)
    notes.push_back(
        fmt::format("These GPUs have no {}-bit arithmetic, so products run at the 16-bit rate.", bits));
  if (step.chooses_dispatch && step.parallel.expert_ranks() > 1 && step.phase != StepPhase::decode)
    notes.push_back(
        fmt::format("The dispatch is {}, or direct in the textbook.", name_of(dispatch_of(step, platform))));
  if (step.has_halves() && step.trains())
    notes.emplace_back(
        "Two-batch overlap pairs the halves of each micro-batch, and keeps the pipeline's 1F1B order.");
  if (step.trains() && program.memory.value_or(MemoryUse()).fits() &&
      !fits_with_all_activations(step, platform))
    notes.emplace_back("It fits only if the backward pass works out norms and activation functions again.");
  return notes;
}

}  // namespace icsim
