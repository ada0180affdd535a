#include "icsim/engine/engine.hpp"

#include <algorithm>

#include "icsim/collective/algorithms.hpp"
#include "icsim/engine/critical_path.hpp"
#include "icsim/engine/roofline.hpp"
#include "icsim/engine/simgrid_clock.hpp"

namespace icsim {
namespace {

std::unique_ptr<Network> make_network(Fidelity fidelity, const NetworkSetup& setup) {
  if (fidelity == Fidelity::analytic) return make_analytic_network(setup);
  return fidelity == Fidelity::flow ? make_flow_network(setup) : make_packet_network(setup);
}

std::size_t track_capacity(const Platform& platform) {
  constexpr std::size_t least = 32;
  return std::max(least, max_timeline_spans / (platform.channels().size() + platform.gpus().size() + 1));
}

/// On a large platform even short tracks are too many: keeps the first GPUs and the worst links.
void trim_timeline(RunResult& result) {
  std::size_t spans = 0;
  const auto keep_within = [&](std::vector<Span>& track, std::size_t limit) {
    if (spans + track.size() <= limit) {
      spans += track.size();
    } else {
      track = {};
      ++result.tracks_left_out;
    }
  };
  std::size_t link_spans = 0;
  for (const ChannelUse& use : result.channels) link_spans += use.spans.size();
  const std::size_t for_gpus = max_timeline_spans - std::min(link_spans, max_timeline_spans * 3 / 4);
  for (GpuTrack& track : result.gpus) keep_within(track.spans, for_gpus);
  std::erase_if(result.gpus, [](const GpuTrack& track) { return track.spans.empty(); });
  for (const ChannelUse* use : result.worst_channels()) {
    keep_within(result.channels[use - result.channels.data()].spans, max_timeline_spans);
  }
}

void describe_work(const Program& program, const std::vector<TaskRecord>& records, RunResult& result) {
  for (TaskId id = 0; id < program.tasks.size(); ++id) {
    if (std::holds_alternative<Transfer>(program.tasks[id].work))
      result.transfer_finishes.push_back(records[id].end);
  }
  if (program.excerpt) {
    result.excerpt_name = program.excerpt->name;
    result.excerpt_end = records[program.excerpt->last_task].end;
  }
  const auto* collective = std::get_if<Collective>(&program.tasks.front().work);
  if (collective == nullptr || program.tasks.size() > 1) return;
  const std::size_t ranks = program.groups[collective->group].size();
  const Rate algbw = result.time > Seconds() ? collective->size / result.time : Rate();
  result.collective = {collective->op,
                       ranks,
                       collective->size,
                       std::string(choose_algorithm(*collective).name),
                       algbw,
                       algbw * bus_factor(collective->op, ranks)};
}

RunResult run_on(Clock& clock, const Platform& platform, const Program& program,
                 const RunSettings& settings) {
  const TrackBudget budget{settings.timeline ? track_capacity(platform) : 0, settings.focus};
  const std::unique_ptr<Network> network = make_network(settings.fidelity, {platform, clock, budget});
  Courier courier(platform, clock, *network);
  TaskRunner runner(platform, program, clock, courier, budget);
  runner.run();
  if (!runner.is_finished()) {
    throw Error(ExitStatus::cannot_finish,
                "credit deadlock: packets wait for each other's buffers in a cycle; add virtual channels or "
                "change the routes");
  }

  RunResult result{
      .description = program.description, .fidelity = settings.fidelity, .warnings = program.warnings};
  network->report(result);
  result.engine.messages = courier.messages();
  trace_critical_path(program, runner.records(), result);
  describe_work(program, runner.records(), result);
  if (settings.timeline) {
    result.gpus = runner.take_tracks();
    for (const Task& task : program.tasks) result.task_labels.push_back(task.label);
    trim_timeline(result);
  }
  return result;
}

}  // namespace

void check_program(const Platform& platform, const Program& program) {
  for (const Task& task : program.tasks) {
    if (const auto* collective = std::get_if<Collective>(&task.work)) choose_algorithm(*collective);
    if (const auto* compute = std::get_if<Compute>(&task.work)) {
      for (const DeviceId gpu : program.groups[compute->group]) roofline(*compute, platform.device(gpu));
    }
  }
}

RunResult run_program(const Platform& platform, const Program& program, const RunSettings& settings) {
  ensure(!program.tasks.empty(), "a program has a task");
  const bool is_textbook = settings.fidelity == Fidelity::analytic;
  Clock plain;
  RunResult textbook = run_on(plain, platform, program,
                              {.fidelity = Fidelity::analytic,
                               .timeline = is_textbook && settings.timeline,
                               .focus = settings.focus});
  textbook.textbook = textbook.time;
  if (is_textbook) return textbook;

  // SimGrid's tear-down is slow and fails after an error, and the process is about to end.
  static Clock* const simgrid = start_simgrid_clock().release();
  ensure(simgrid->now() == Seconds() && !simgrid->next_instant(), "SimGrid runs once in a process");
  RunResult result = run_on(*simgrid, platform, program, settings);
  result.textbook = textbook.time;
  return result;
}

}  // namespace icsim
