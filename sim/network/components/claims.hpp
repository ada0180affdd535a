// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/partition.hpp"
#include "icsim/network/components/footprints.hpp"

namespace icsim::components {

/// A reservation promises its holder that nothing else uses some resources. Any other traffic that wants one
/// of them is an *intruder*, and must first break the reservation, which calls `on_intrusion`.
struct Reservation {
  std::shared_ptr<const Partition::Cells> cells;
  std::function<void()> on_intrusion;
};

/// Claims records who is using each resource. Single streams hold single resources. Reservations and lumped
/// batches hold whole *cells*, which are sets of resources that every operation so far has used alike. An
/// operation on thousands of links therefore costs no more than one on a few.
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

  /// Reserves the cells, or returns false if anything uses one of them. The Reservation object must stay
  /// alive until it is cancelled or broken.
  bool try_reserve(Reservation& reservation);
  void cancel(const Reservation& reservation);
  /// Breaks the cell's reservation, if it has one.
  void intrude(std::size_t cell);
  void intrude_everywhere();

  void count_lumps(const Partition::Cells& cells, int change);
  bool has_lumps(std::size_t cell) const { return cells_[cell].lumps > 0; }
  /// A cell gets a new version whenever its members change.
  std::size_t version_of(std::size_t cell) const { return cells_[cell].version; }
  /// Both functions say whether a cell has split under a lumped batch. The second also clears the flag.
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
  /// This counts the holders of each resource.
  std::vector<int> holders_;
  std::size_t versions_ = 0;
  bool has_stale_lumps_ = false;
};

}  // namespace icsim::components
