// This header is internal: it may change in any release.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace icsim {

/// Divides numbered elements into the fewest *cells* such that every subset named so far is a union of cells.
/// Work on a subset of thousands of like links or GPUs then costs its few cells, not its elements.
class Partition {
 public:
  /// The cells of a subset. The partition keeps the list true as they split.
  using Cells = std::vector<std::size_t>;
  /// Is told that some elements of a cell have moved to a new one, which has the next number.
  using OnSplit = std::function<void(std::size_t cell, std::size_t new_cell)>;

  Partition(std::size_t elements, OnSplit on_split);

  /// Names a subset, which lists no element twice. Elements of different `colours` end in different cells.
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
  /// By element: its cell, and its place among the cell's members.
  std::vector<std::size_t> cell_of_;
  std::vector<std::size_t> places_;
};

}  // namespace icsim
