// This header is internal: it may change in any release.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace icsim {

/// A Partition divides numbered elements into the fewest *cells* such that every subset added so far is a
/// union of cells. Work on a subset of thousands of like links or GPUs then takes one step for each of its
/// few cells, not one for each element.
///
/// For example, adding {0, 1, 2} and {2, 3} to a partition of six elements leaves the cells {0, 1}, {2}, {3}
/// and {4, 5}.
class Partition {
 public:
  /// This lists the cells of a subset. The partition updates the list when they split.
  using Cells = std::vector<std::size_t>;
  /// The partition calls this when some elements of a cell have moved to a new cell, which has the next
  /// number.
  using OnSplit = std::function<void(std::size_t cell, std::size_t new_cell)>;

  Partition(std::size_t elements, OnSplit on_split);

  /// Adds a subset and gives its cells. `elements` must list no element twice. Elements of different
  /// `colours` end in different cells.
  std::shared_ptr<const Cells> add(std::span<const std::size_t> elements,
                                   std::span<const std::uint64_t> colours = {});

  std::size_t cell_of(std::size_t element) const { return cell_of_[element]; }
  const std::vector<std::size_t>& members(std::size_t cell) const { return cells_[cell].members; }

 private:
  struct Cell {
    std::vector<std::size_t> members;
    std::vector<std::weak_ptr<Cells>> subsets;
  };

  std::size_t split_off(std::size_t cell, std::vector<std::size_t> elements);

  OnSplit on_split_;
  std::vector<Cell> cells_;
  /// These hold each element's cell, and its place among that cell's members.
  std::vector<std::size_t> cell_of_;
  std::vector<std::size_t> places_;
};

}  // namespace icsim
