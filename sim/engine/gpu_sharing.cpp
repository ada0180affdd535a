#include "icsim/engine/gpu_sharing.hpp"

#include <algorithm>
#include <map>

namespace icsim {
namespace {

/// The hardware's schedulers leave an operator at least this share of a GPU, whatever runs beside it.
constexpr double least_share = 0.25;

GpuSharing::Operator::Piece& piece_on(GpuSharing::Operator& running, std::size_t cell) {
  return *std::ranges::find(running.pieces, cell, &GpuSharing::Operator::Piece::cell);
}

std::size_t turns_of(const GpuSharing::Operator& running,
                     const std::vector<std::shared_ptr<GpuSharing::Operator>>& all) {
  if (!running.recorded_by) return all.size();
  return 1 + std::ranges::count_if(
                 all, [&](const auto& other) { return other->recorded_by != running.recorded_by; });
}

}  // namespace

Seconds time_beside(const OperatorTime& time, const CopyLoad& load, const Device& gpu, const Costs* costs) {
  double memory = gpu.memory_bandwidth ? 1 - 2 * (load.rate / *gpu.memory_bandwidth) : 1;
  double processors = 1;
  if (costs != nullptr && load.blocks > 0) {
    memory *= costs->sharing.efficiency;
    if (gpu.multiprocessors > 0)
      processors = (1 - load.blocks / static_cast<double>(gpu.multiprocessors)) * costs->sharing.efficiency;
  }
  return time.time(std::max(least_share, memory), std::max(least_share, processors));
}

double copy_slowdown(const OperatorTime& time, const Costs& costs) {
  const double memory_use = time.time() > Seconds() ? time.bounds.memory / time.time() : 0;
  return 1 + memory_use * (1 / costs.sharing.copy_efficiency - 1);
}

GpuSharing::GpuSharing(const Platform& platform, const Conditions& conditions, Clock& clock)
    : platform_(platform),
      costs_(conditions.stack == Stack::ideal ? nullptr : &platform.software().costs),
      clock_(clock),
      partition_(platform.devices().size(),
                 [this](std::size_t cell, std::size_t new_cell) { split(cell, new_cell); }) {
  std::map<std::tuple<std::optional<Rate>, std::optional<Rate>, std::optional<FlopRate>,
                      std::optional<FlopRate>, std::optional<FlopRate>, std::size_t>,
           std::uint64_t>
      kinds;
  std::vector<std::uint64_t> colours;
  for (const DeviceId id : platform.gpus()) {
    const Device& gpu = platform.device(id);
    colours.push_back(kinds
                          .try_emplace({gpu.memory_bandwidth, gpu.kv_memory_bandwidth, gpu.flops_16bit,
                                        gpu.flops_8bit, gpu.flops_4bit, gpu.multiprocessors},
                                       kinds.size())
                          .first->second);
  }
  partition_.add(platform.gpus(), colours);
  // GPUs that change alike at one instant stay in one cell.
  std::map<Seconds, std::map<DeviceId, double>> speeds;
  for (const GpuEvent& event : conditions.events.gpus) speeds[event.at][event.device] = event.speed;
  for (const auto& [time, changes] : speeds) {
    std::map<double, std::vector<DeviceId>> by_speed;
    for (const auto& [gpu, speed] : changes) by_speed[speed].push_back(gpu);
    for (const auto& [speed, gpus] : by_speed) {
      clock_.at(time, [this, speed = speed, cells = partition_.add(gpus)] {
        for (const std::size_t cell : *cells) {
          cells_[cell].speed = speed;
          pace(cell);
        }
      });
    }
  }
}

void GpuSharing::split(std::size_t cell, std::size_t new_cell) {
  cells_.push_back(Cell(cells_[cell]));
  for (const std::shared_ptr<Operator>& running : cells_[cell].operators) {
    Operator::Piece piece = piece_on(*running, cell);
    piece.cell = new_cell;
    running->pieces.push_back(piece);
  }
}

void GpuSharing::pace(std::size_t cell) {
  const Cell& state = cells_[cell];
  CopyLoad load;
  for (const Copying* copying : state.collectives)
    load = {load.blocks + copying->load.blocks, load.rate + copying->load.rate};
  const Device& gpu = platform_.device(partition_.members(cell).front());
  for (const std::shared_ptr<Operator>& running : state.operators) {
    Operator::Piece& piece = piece_on(*running, cell);
    const Seconds alone =
        running->recorded_by ? piece.time.time() : time_beside(piece.time, load, gpu, costs_);
    const Seconds whole = alone * turns_of(*running, state.operators) / state.speed;
    if (whole == piece.whole) continue;
    if (piece.whole > Seconds())
      piece.left = std::max(0.0, piece.left - (clock_.now() - piece.since) / piece.whole);
    piece.since = clock_.now();
    piece.whole = whole;
    if (running->alarm) set_alarm(running);
  }
}

void GpuSharing::tell_collectives(std::size_t cell) {
  for (const Copying* copying : cells_[cell].collectives) copying->on_change();
}

void GpuSharing::set_alarm(const std::shared_ptr<Operator>& running) {
  std::optional<Seconds> first;
  for (const Operator::Piece& piece : running->pieces) {
    if (!piece.is_done) first = std::min(first.value_or(piece.end()), piece.end());
  }
  if (std::exchange(running->alarm, first) == first || !first) return;
  clock_.at(*first, [this, running, first] {
    if (running->alarm == first) finish_due(running);
  });
}

void GpuSharing::run(const std::shared_ptr<Operator>& running) {
  for (Operator::Piece& piece : running->pieces) {
    piece.since = clock_.now();
    cells_[piece.cell].operators.push_back(running);
    pace(piece.cell);
    tell_collectives(piece.cell);
  }
  set_alarm(running);
}

void GpuSharing::finish_due(const std::shared_ptr<Operator>& running) {
  for (Operator::Piece& piece : running->pieces) {
    // Cells that differ only by rounding end together.
    if (piece.is_done || piece.end() > clock_.now() * (1 + 1e-12)) continue;
    piece.is_done = true;
    std::erase(cells_[piece.cell].operators, running);
    pace(piece.cell);
    tell_collectives(piece.cell);
  }
  set_alarm(running);
  running->on_progress(*running);
}

void GpuSharing::begin(Copying& copying) {
  for (const std::size_t cell : *copying.cells) {
    cells_[cell].collectives.push_back(&copying);
    if (!cells_[cell].operators.empty()) pace(cell);
  }
}

void GpuSharing::end(Copying& copying) {
  for (const std::size_t cell : *copying.cells) {
    std::erase(cells_[cell].collectives, &copying);
    if (!cells_[cell].operators.empty()) pace(cell);
  }
}

double GpuSharing::slowdown_of(const Copying& copying) const {
  double worst = 1;
  for (const std::size_t cell :
       costs_ != nullptr ? std::span(*copying.cells) : std::span<const std::size_t>()) {
    double sum = 0;
    const std::vector<std::shared_ptr<Operator>>& operators = cells_[cell].operators;
    for (const std::shared_ptr<Operator>& running : operators)
      sum += copy_slowdown(piece_on(*running, cell).time, *costs_);
    if (!operators.empty()) worst = std::max(worst, sum / static_cast<double>(operators.size()));
  }
  return worst;
}

}  // namespace icsim
