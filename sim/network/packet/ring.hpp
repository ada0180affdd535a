#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace icsim::packet {

/// A queue that owns no memory until used, unlike std::deque, and never frees it. Every lane has several.
template <class T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return slots_[(first_ + index) & (capacity_ - 1)]; }
  const T& operator[](std::size_t index) const { return slots_[(first_ + index) & (capacity_ - 1)]; }
  const T& front() const { return slots_[first_]; }

  void push_back(const T& item) {
    if (size_ == capacity_) grow();
    (*this)[size_++] = item;
  }
  void pop_front() {
    first_ = (first_ + 1) & (capacity_ - 1);
    --size_;
  }

 private:
  void grow() {
    std::rotate(slots_.begin(), slots_.begin() + first_, slots_.end());
    first_ = 0;
    capacity_ = std::max(4U, 2 * capacity_);
    slots_.resize(capacity_);
  }

  std::vector<T> slots_;
  std::uint32_t capacity_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace icsim::packet
