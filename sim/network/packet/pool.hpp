#pragma once

#include <memory>
#include <memory_resource>
#include <vector>

namespace icsim::packet {

/// A pool keeps objects at fixed addresses and reuses them. `take` does not reset an object, so it is in the
/// state in which it was given back.
template <class T>
class Pool {
 public:
  explicit Pool(std::pmr::memory_resource& memory) : allocator_(&memory) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    for (T* item : all_) std::destroy_at(item);
  }

  T& take() {
    if (free_.empty()) return *all_.emplace_back(allocator_.template new_object<T>());
    T* item = free_.back();
    free_.pop_back();
    return *item;
  }
  void give_back(T& item) { free_.push_back(&item); }
  std::size_t in_use() const { return all_.size() - free_.size(); }

 private:
  std::pmr::polymorphic_allocator<> allocator_;
  std::vector<T*> all_;
  std::vector<T*> free_;
};

}  // namespace icsim::packet
