#include "icsim/serving/live_steps.hpp"

namespace icsim::serving {
namespace {

std::vector<TaskId> stand_ins_of(const Program& program, const StandIns& tasks) {
  std::vector<TaskId> all;
  all.reserve(program.tasks.size());
  for (const Task& task : program.tasks)
    all.push_back(std::holds_alternative<Compute>(task.work) ? tasks.of_all()
                                                             : tasks.of_operation(task.operation));
  return all;
}

}  // namespace

LiveSteps::InnerRun::InnerRun(const RunContext& outer, Program written, const StandIns& tasks)
    : program(std::move(written)),
      stand_ins(stand_ins_of(program, tasks)),
      cohorts(program, outer.sharing, [](DeviceId /*gpu*/) { return false; }),
      context{outer.platform, program, outer.conditions,  outer.clock, outer.network, outer.routes,
              outer.sharing,  cohorts, outer.on_progress, nullptr,     stand_ins},
      scheduler(context, {}) {}

void LiveSteps::start(Program program, std::function<void(const TimeSplit&)> on_end) {
  // The network may still tell a program of its last credits, so each is kept for a few more steps.
  constexpr std::size_t kept = 16;
  while (runs_.size() > kept && runs_.front().has_ended) runs_.pop_front();
  InnerRun& run = runs_.emplace_back(place.context, std::move(program), place.tasks);
  run.scheduler.hooks.on_end = [this, &run, failures = failures_,
                                on_end = std::move(on_end)](TaskId /*task*/) {
    if (!run.scheduler.is_finished()) return;
    place.context.clock.at(now(), [this, &run, failures, on_end] {
      const TimeSplit split = finish(run);
      if (failures == failures_) on_end(split);
    });
  };
  run.scheduler.start();
}

TimeSplit LiveSteps::finish(InnerRun& run) {
  run.has_ended = true;
  const std::vector<TaskRecord> records = run.scheduler.take_records();
  RunResult result;
  for (const TaskId id : sum_critical_path(run.program, records, result)) {
    const TaskRecord& record = records[id];
    Seconds noted;
    for (const ChannelTime& each : record.stalled_links) noted += each.time;
    if (noted <= Seconds()) continue;
    for (const auto& [link, time] : record.stalled_links)
      totals_.costs[{run.stand_ins[id], link}] += record.split[Activity::stall] * (time / noted);
  }
  return result.split;
}

void LiveSteps::run(std::size_t stage, const StepWork& work, OnEnd on_end) {
  StageWork described;
  describe(stage, work, described);
  start(model().write(place.gpus, stage, StagePart::whole, described),
        [this, stage, &work, described, on_end = std::move(on_end)](const TimeSplit& split) {
          note_time(stage, described.has_prompts, split);
          note_step(stage, work, described, split.total());
          on_end();
        });
}

void LiveSteps::send(std::size_t stage, const StepWork& work, OnEnd on_end) {
  StageWork described;
  describe(stage, work, described);
  start(model().write(place.gpus, stage, StagePart::send, described),
        [on_end = std::move(on_end)](const TimeSplit& /*split*/) { on_end(); });
}

}  // namespace icsim::serving
