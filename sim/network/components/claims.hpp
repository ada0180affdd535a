// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/partition.hpp"
#include "icsim/network/components/footprints.hpp"

namespace icsim::components {

/// A promise that nothing else is on some resources. Whoever wants one of them breaks it first.
struct Reservation {
  std::shared_ptr<const Partition::Cells> cells;
  std::function<void()> on_intrusion;
};

/// Who is using which resource. Single streams hold single resources. Reservations and lumped batches hold
/// whole cells of like resources, so that an operation on thousands of links costs no more than one on a few.
class Claims {
 public:
  explicit Claims(std::size_t resources);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;

  std::shared_ptr<const Partition::Cells> cells_of(std::span<const Resource> resources,
                                                   std::span<const std::uint64_t> colours = {}) {
    return partition_.add(resources, colours);
  }
  const Partition& partition() const { return partition_; }

  void hold(Resource resource) { count(resource, 1); }
  void release(Resource resource) { count(resource, -1); }
  bool has_streams(std::size_t cell) const { return cells_[cell].streams > 0; }

  /// Fails if anything is on those cells. The reservation must last until it is cancelled or broken.
  bool try_reserve(Reservation& reservation);
  void cancel(const Reservation& reservation);
  /// Breaks the cell's reservation, if it has one.
  void intrude(std::size_t cell);
  void intrude_everywhere();

  void count_lumps(const Partition::Cells& cells, int change);
  bool has_lumps(std::size_t cell) const { return cells_[cell].lumps > 0; }
  /// A cell gets a new version whenever its members change.
  std::size_t version_of(std::size_t cell) const { return cells_[cell].version; }
  /// These say that a cell has split under a lumped batch, and the second then forgets it.
  bool has_stale_lumps() const { return has_stale_lumps_; }
  bool take_stale_lumps() { return std::exchange(has_stale_lumps_, false); }

 private:
  struct Cell {
    Reservation* reservation = nullptr;
    int streams = 0;
    int lumps = 0;
    std::size_t version = 0;
  };

  void count(Resource resource, int change) {
    holders_[resource] += change;
    cells_[partition_.cell_of(resource)].streams += change;
  }
  void split(std::size_t cell, std::size_t new_cell);

  Partition partition_;
  std::vector<Cell> cells_{1};
  /// By resource.
  std::vector<int> holders_;
  std::size_t versions_ = 0;
  bool has_stale_lumps_ = false;
};

}  // namespace icsim::components
