#pragma once

#include <memory_resource>
#include <vector>

namespace icsim::packet {

/// An arena hands out memory in order and frees it all at once, so that a port's parts lie together. Past its
/// first megabyte it asks for huge pages, because a hop touches several ports and a large fabric outgrows the
/// TLB.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override;
  void do_deallocate(void* /*memory*/, std::size_t /*size*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override { return this == &other; }

  std::vector<void*> blocks_;
  void* free_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace icsim::packet
