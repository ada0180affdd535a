#include <algorithm>

#include "icsim/engine/run_context.hpp"

namespace icsim {
namespace {

Limit::Kind limit_of(const Compute& compute, const OperatorTime& time) {
  if (compute.time) return Limit::Kind::given_time;
  if (time.fixed * 2 > time.time()) return Limit::Kind::kernels;
  return time.bounds.memory >= time.bounds.arithmetic ? Limit::Kind::memory_bandwidth : Limit::Kind::flops;
}

OperatorGains gains_of(const Compute& compute, const OperatorTime& time) {
  const Seconds whole = time.time();
  if (compute.time || whole == Seconds()) return {};
  const OperatorTime lighter{time.bounds, time.fixed / 2, time.least / 2, time.is_real};
  return {1 - time.time(2, 1) / whole, 1 - time.time(1, 2) / whole, 1 - lighter.time() / whole};
}

/// Runs an operator for one cohort. Each replica goes on as soon as its own slowest GPU is done.
struct OperatorExecution {
  using Piece = GpuSharing::Operator::Piece;

  const RunContext& context;
  const Compute& compute;
  bool by_replica = false;
  /// These replicas are still computing.
  CohortId cohort = 0;
  Seconds begun;
  OnExecuted on_end;

  const Team& team_of(CohortId some) const { return context.cohorts.team(compute.group, some, by_replica); }
  std::size_t cell_of(DeviceId gpu) const { return context.sharing.partition().cell_of(gpu); }

  OperatorTime time_of(DeviceId gpu, std::size_t place) const {
    return operator_time(compute, place, context.platform.device(gpu), context.sharing.costs(),
                         context.conditions.launch);
  }

  std::vector<Piece> pieces() const {
    const Team& team = team_of(cohort);
    std::vector<Piece> all;
    for (const std::size_t cell : *team.cells) {
      const DeviceId gpu = context.sharing.partition().members(cell).front();
      all.push_back({cell, compute.uneven ? OperatorTime() : time_of(gpu, 0)});
    }
    for (std::size_t i = 0; i < team.gpus.size() && compute.uneven; ++i) {
      OperatorTime& slowest = std::ranges::find(all, cell_of(team.gpus[i]), &Piece::cell)->time;
      if (const OperatorTime own = time_of(team.gpus[i], team.places[i]); own.time() > slowest.time())
        slowest = own;
    }
    return all;
  }

  void release(CohortId done, const std::vector<Piece>& pieces) const {
    const Seconds elapsed = context.clock.now() - begun;
    Execution execution{done};
    execution.record.split[Activity::compute] = elapsed;
    const auto ended = [](const Piece& piece) { return piece.is_done ? piece.end() : Seconds(); };
    const OperatorTime& last = std::ranges::max_element(pieces, {}, ended)->time;
    execution.record.limit = limit_of(compute, last);
    execution.record.gains = gains_of(compute, last);
    for (const std::size_t place : team_of(done).drawn) {
      const DeviceId gpu = context.program.groups[compute.group][place];
      const auto piece = std::ranges::find(pieces, cell_of(gpu), &Piece::cell);
      Seconds own = piece != pieces.end() ? std::min(elapsed, piece->end() - begun) : elapsed;
      if (compute.uneven && piece != pieces.end() && own > Seconds())
        own = own * (time_of(gpu, place).time() / piece->time.time());
      TimeSplit& split = execution.by_gpu[gpu];
      split[Activity::compute] = own;
      split[Activity::waiting] = elapsed - own;
    }
    on_end(std::move(execution));
  }

  void operator()(const GpuSharing::Operator& running) {
    std::vector<std::size_t> busy_cells;
    for (const Piece& piece : running.pieces) {
      if (!piece.is_done) busy_cells.push_back(piece.cell);
    }
    if (busy_cells.empty()) return release(cohort, running.pieces);
    if (!by_replica) return;
    const Team& team = team_of(cohort);
    const Replicas& replicas = context.cohorts.replicas(cohort);
    std::vector<bool> is_busy(replicas.size());
    for (std::size_t i = 0; i < team.gpus.size(); ++i) {
      if (std::ranges::count(busy_cells, cell_of(team.gpus[i])) > 0) is_busy[team.replica_places[i]] = true;
    }
    std::array<Replicas, 2> done_and_busy;
    for (std::size_t i = 0; i < replicas.size(); ++i)
      done_and_busy.at(is_busy[i] ? 1 : 0).push_back(replicas[i]);
    if (done_and_busy[0].empty()) return;
    cohort = context.cohorts.of(done_and_busy[1]);
    // The pieces are copied, because naming a new team can split cells and so lengthen their list.
    release(context.cohorts.of(done_and_busy[0]), std::vector(running.pieces));
  }
};

}  // namespace

void execute_operator(const RunContext& context, TaskId task, CohortId cohort, OnExecuted on_end) {
  const Task& described = context.program.tasks[task];
  OperatorExecution execution{context,
                              std::get<Compute>(described.work),
                              described.replicas > 1,
                              cohort,
                              context.clock.now(),
                              std::move(on_end)};
  const auto running = std::make_shared<GpuSharing::Operator>();
  running->pieces = execution.pieces();
  if (execution.compute.is_recorded) running->recorded_by = execution.compute.group;
  running->on_progress = std::move(execution);
  context.sharing.run(running);
}

}  // namespace icsim
