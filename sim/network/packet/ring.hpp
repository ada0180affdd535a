#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>

namespace icsim::packet {

/// A ring is a FIFO queue that, unlike std::deque, takes no memory until it is used. It never frees memory,
/// so it must grow in an arena.
template <class T>
class Ring {
 public:
  bool empty() const { return first_ == end_; }
  std::size_t size() const { return end_ - first_; }
  T& operator[](std::size_t index) { return slots_[(first_ + index) & mask_]; }
  void prefetch_ends() const {
    __builtin_prefetch(slots_ + (first_ & mask_));
    __builtin_prefetch(slots_ + (end_ & mask_));
  }
  const T& front() const { return slots_[first_ & mask_]; }

  void push_back(const T& item, std::pmr::memory_resource& memory) {
    if (end_ - first_ == capacity_) grow(memory);
    slots_[end_++ & mask_] = item;
  }
  void pop_front() { ++first_; }

 private:
  [[gnu::noinline]] void grow(std::pmr::memory_resource& memory) {
    const std::uint32_t capacity = capacity_ == 0 ? 4 : 2 * capacity_;
    T* slots = std::pmr::polymorphic_allocator<T>(&memory).allocate(capacity);
    for (std::uint32_t i = 0; i < capacity; ++i)
      std::construct_at(slots + i, i < capacity_ ? (*this)[i] : T());
    slots_ = slots;
    first_ = 0;
    end_ = capacity_;
    capacity_ = capacity;
    mask_ = capacity - 1;
  }

  T* slots_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t mask_ = 0;
  /// These two count up for ever, and may wrap around.
  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace icsim::packet
