#include "icsim/network/packet/arena.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>

#include <sys/mman.h>

namespace icsim::packet {

Arena::~Arena() {
  for (void* block : blocks_) std::free(block);
}

void* Arena::do_allocate(std::size_t size, std::size_t alignment) {
  // The alignment is raised so that no object spans more cache lines than it must.
  alignment = std::max(alignment, std::bit_ceil(std::min<std::size_t>(size, 64)));
  if (std::align(alignment, size, free_, room_) == nullptr) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    constexpr std::size_t small_block = std::size_t{64} << 10;
    const bool is_large = blocks_.size() >= 16;
    const std::size_t unit = is_large ? huge_page : small_block;
    room_ = (size / unit + 1) * unit;
    free_ = blocks_.emplace_back(std::aligned_alloc(is_large ? huge_page : 64, room_));
    if (free_ == nullptr) throw std::bad_alloc();
    if (is_large) madvise(free_, room_, MADV_HUGEPAGE);
  }
  void* memory = free_;
  free_ = static_cast<char*>(free_) + size;
  room_ -= size;
  return memory;
}

}  // namespace icsim::packet
