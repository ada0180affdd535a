#pragma once

#include <deque>
#include <vector>

namespace icsim {

/// Slots is a pool of numbered objects whose addresses never change. Objects are reused without being reset,
/// so one that is taken still holds what it held when it was given back.
template <class T>
class Slots {
 public:
  std::size_t take() {
    if (free_.empty()) {
      free_.push_back(items_.size());
      items_.emplace_back();
      is_taken_.push_back(false);
    }
    const std::size_t index = free_.back();
    free_.pop_back();
    is_taken_[index] = true;
    return index;
  }
  void give_back(std::size_t index) {
    is_taken_[index] = false;
    free_.push_back(index);
  }

  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  std::size_t in_use() const { return items_.size() - free_.size(); }
  std::vector<std::size_t> taken() const {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (is_taken_[i]) indices.push_back(i);
    }
    return indices;
  }

 private:
  std::deque<T> items_;
  std::vector<bool> is_taken_;
  std::vector<std::size_t> free_;
};

}  // namespace icsim
