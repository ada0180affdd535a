#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/workload/llm/remarks.hpp"
#include "icsim/workload/llm/stage_tasks.hpp"

namespace icsim {
namespace {

/// Rejects a step with too many operations before they are all written. A micro-batch in the middle has the
/// fewest operations, so one of those is written on trial for a lower bound.
void check_operations(const Step& step, const Platform& platform, const Operators& operators) {
  constexpr std::size_t passes_worth_checking = 2000;
  const Parallel& parallel = step.parallel;
  if (step.micro_batches() * parallel.chunks() < passes_worth_checking || step.micro_batches() < 3) return;
  Program trial;
  std::deque<StageTasks> stages;
  for (std::size_t stage = 0; stage < parallel.pp; ++stage)
    stages.emplace_back(step, platform, operators, stage, trial);
  const std::size_t once = trial.tasks.size();
  for (const bool is_backward : {false, true}) {
    TaskIds arrival;
    for (std::size_t i = 0; i < parallel.chunks() && (!is_backward || step.trains()); ++i) {
      const std::size_t chunk = is_backward ? parallel.chunks() - 1 - i : i;
      arrival = stages[chunk % parallel.pp].write(
          {.micro_batch = 1, .chunk = chunk, .is_backward = is_backward}, arrival);
    }
  }
  check_task_count(step, once + (trial.tasks.size() - once) * step.micro_batches());
}

/// Writes each stage's passes as their inputs become known, so that every task follows those that it waits
/// for.
void write_tasks(const Step& step, const Platform& platform, const Operators& operators, Program& program) {
  const Parallel& parallel = step.parallel;
  std::deque<StageTasks> stages;
  std::vector<std::deque<Pass>> passes;
  std::vector<std::size_t> ready;
  for (std::size_t stage = 0; stage < parallel.pp; ++stage) {
    stages.emplace_back(step, platform, operators, stage, program);
    const std::vector<Pass> order = passes_of_stage(parallel, step.micro_batches(), stage, step.trains());
    passes.emplace_back(order.begin(), order.end());
  }
  std::map<std::tuple<std::size_t, std::size_t, bool>, TaskIds> sent;
  for (ready = {0}; !ready.empty();) {
    const std::size_t stage = ready.back();
    if (passes[stage].empty()) {
      ready.pop_back();
      continue;
    }
    const Pass pass = passes[stage].front();
    auto input = sent.extract({pass.micro_batch, pass.chunk, pass.is_backward});
    if (input.empty() && pass.chunk != (pass.is_backward ? parallel.chunks() - 1 : 0)) {
      ready.pop_back();
      continue;
    }
    passes[stage].pop_front();
    TaskIds output = stages[stage].write(pass, input.empty() ? TaskIds() : input.mapped());
    if (output.empty()) continue;
    const std::size_t next = pass.is_backward ? pass.chunk - 1 : pass.chunk + 1;
    sent[{pass.micro_batch, next, pass.is_backward}] = std::move(output);
    ready.push_back(next % parallel.pp);
  }
  ensure(std::ranges::all_of(passes, &std::deque<Pass>::empty), "a pipeline's order has no cycle");
  for (StageTasks& stage : stages) stage.finish();
}

StepFacts facts_of(const Step& step, const Platform& platform, const Operators& operators) {
  const Model& model = step.model;
  const double sequences = real(step.batch * (step.trains() ? 1 : step.parallel.dp));
  FlopRate peak;
  for (const DeviceId gpu : step.gpus)
    peak += platform.device(gpu).peak_flops(bits_of(step.precision)).value_or(FlopRate());
  return {step.gpus.size(),
          sequences * (step.phase == StepPhase::decode ? 1 : real(step.context)),
          Flops(operators.sequence_flops() * sequences * (step.trains() ? 3 : 1)),
          peak,
          model.parameters(model.experts.count),
          model.parameters(model.experts.per_token),
          largest_batch(step, platform),
          step.trains(),
          !step.measured.empty() || step.measured_overhead > Seconds()};
}

}  // namespace

Program step_program(const Step& step, const Platform& platform) {
  const Operators operators(step, platform);
  Program program{.description = fmt::format(
                      "{} {}, batch {}, context {}, {}", step.model.name,
                      step.trains() ? "training" : phase_names.at(static_cast<std::size_t>(step.phase)),
                      with_commas(static_cast<std::int64_t>(step.batch)),
                      with_commas(static_cast<std::int64_t>(step.context)), step.parallel.text()),
                  .facts = facts_of(step, platform, operators)};
  for (std::size_t stage = 0; stage < step.parallel.pp; ++stage)
    program.stage_memory.push_back(stage_memory(step, platform, stage));
  const MemoryUse fullest = std::ranges::max(
      program.stage_memory, {}, [](const MemoryUse& use) { return std::pair(!use.fits(), use.total()); });
  step.to_bytes(fullest.total().real());
  program.memory = fullest;
  check_operations(step, platform, operators);
  write_tasks(step, platform, operators, program);
  program.warnings = warnings_on(step, platform, program);
  program.notes = notes_on(step, platform, program);
  return program;
}

}  // namespace icsim
