#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>

namespace icsim::packet {

/// A queue that owns no memory until used, unlike std::deque. It grows in memory that is freed all at once.
template <class T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return slots_[(first_ + index) & (capacity_ - 1)]; }
  void prefetch_ends() const {
    __builtin_prefetch(slots_ + first_);
    __builtin_prefetch(slots_ + ((first_ + size_) & (capacity_ - 1)));
  }
  const T& front() const { return slots_[first_]; }

  void push_back(const T& item, std::pmr::memory_resource& memory) {
    if (size_ == capacity_) grow(memory);
    (*this)[size_++] = item;
  }
  void pop_front() {
    // An empty ring starts over at its first slot, which is the likeliest to be in the cache.
    first_ = --size_ == 0 ? 0 : (first_ + 1) & (capacity_ - 1);
  }

 private:
  void grow(std::pmr::memory_resource& memory) {
    const std::uint32_t capacity = capacity_ == 0 ? 8 : 2 * capacity_;
    T* slots = std::pmr::polymorphic_allocator<T>(&memory).allocate(capacity);
    for (std::uint32_t i = 0; i < capacity; ++i) std::construct_at(slots + i, i < size_ ? (*this)[i] : T());
    slots_ = slots;
    capacity_ = capacity;
    first_ = 0;
  }

  T* slots_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace icsim::packet
