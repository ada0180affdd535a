#include "icsim/core/partition.hpp"

#include <map>
#include <numeric>

namespace icsim {

Partition::Partition(std::size_t elements, OnSplit on_split)
    : on_split_(std::move(on_split)), cell_of_(elements), places_(elements) {
  std::iota(places_.begin(), places_.end(), 0);
  cells_.push_back({places_});
}

std::size_t Partition::split_off(std::size_t cell, std::vector<std::size_t> elements) {
  const std::size_t number = cells_.size();
  std::vector<std::size_t>& members = cells_[cell].members;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::size_t place = places_[elements[i]];
    members[place] = members.back();
    places_[members[place]] = place;
    members.pop_back();
    cell_of_[elements[i]] = number;
    places_[elements[i]] = i;
  }
  std::erase_if(cells_[cell].subsets, [](const std::weak_ptr<Cells>& subset) { return subset.expired(); });
  for (const std::weak_ptr<Cells>& subset : cells_[cell].subsets) subset.lock()->push_back(number);
  Cell made{std::move(elements), cells_[cell].subsets};
  cells_.push_back(std::move(made));
  on_split_(cell, number);
  return number;
}

std::shared_ptr<const Partition::Cells> Partition::add(std::span<const std::size_t> elements,
                                                       std::span<const std::uint64_t> colours) {
  std::map<std::pair<std::size_t, std::uint64_t>, std::vector<std::size_t>> parts;
  for (std::size_t i = 0; i < elements.size(); ++i)
    parts[{cell_of_[elements[i]], colours.empty() ? 0 : colours[i]}].push_back(elements[i]);
  auto subset = std::make_shared<Cells>();
  for (auto& [key, part] : parts) {
    const std::size_t cell = key.first;
    subset->push_back(part.size() == cells_[cell].members.size() ? cell : split_off(cell, std::move(part)));
  }
  for (const std::size_t cell : *subset) {
    if (cells_[cell].members.size() > 1) cells_[cell].subsets.push_back(subset);
  }
  return subset;
}

}  // namespace icsim
