#include "icsim/network/components/claims.hpp"

#include <algorithm>

namespace icsim::components {

Claims::Claims(std::size_t resources)
    : partition_(resources, [this](std::size_t cell, std::size_t new_cell) { split(cell, new_cell); }),
      holders_(resources) {}

void Claims::split(std::size_t cell, std::size_t new_cell) {
  Cell made = cells_[cell];
  made.streams = 0;
  for (const Resource resource : partition_.members(new_cell)) made.streams += holders_[resource];
  made.version = ++versions_;
  cells_[cell].streams -= made.streams;
  cells_[cell].version = ++versions_;
  has_stale_lumps_ = has_stale_lumps_ || made.lumps > 0;
  cells_.push_back(made);
}

bool Claims::try_reserve(Reservation& reservation) {
  const auto is_free = [&](std::size_t cell) {
    return cells_[cell].reservation == nullptr && !has_streams(cell) && !has_lumps(cell);
  };
  if (!std::ranges::all_of(*reservation.cells, is_free)) return false;
  for (const std::size_t cell : *reservation.cells) cells_[cell].reservation = &reservation;
  return true;
}

void Claims::cancel(const Reservation& reservation) {
  for (const std::size_t cell : *reservation.cells) cells_[cell].reservation = nullptr;
}

void Claims::intrude(std::size_t cell) {
  const Reservation* reservation = cells_[cell].reservation;
  if (reservation == nullptr) return;
  cancel(*reservation);
  reservation->on_intrusion();
}

void Claims::intrude_everywhere() {
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) intrude(cell);
}

void Claims::count_lumps(const Partition::Cells& cells, int change) {
  for (const std::size_t cell : cells) cells_[cell].lumps += change;
}

}  // namespace icsim::components
