#pragma once

#include <deque>
#include <vector>

namespace icsim::packet {

/// Objects at fixed addresses, used again and again. One that is taken is as it was given back.
template <class T>
class Pool {
 public:
  T& take() {
    if (free_.empty()) return all_.emplace_back();
    T* item = free_.back();
    free_.pop_back();
    return *item;
  }
  void give_back(T& item) { free_.push_back(&item); }
  std::size_t in_use() const { return all_.size() - free_.size(); }

 private:
  std::deque<T> all_;
  std::vector<T*> free_;
};

}  // namespace icsim::packet
