#include "numa.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <fstream>

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace icsim::probe {

std::optional<int> numa_node_of(const std::string& bus_id) {
  std::string name = bus_id;
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  int node = -1;
  std::ifstream("/sys/bus/pci/devices/" + name + "/numa_node") >> node;
  return node >= 0 ? std::optional(node) : std::nullopt;
}

HostPages::HostPages(ByteCount size, std::optional<int> node)
    : size_(size), start_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (start_ == MAP_FAILED) throw Unavailable("the host has too little memory");
  static_cast<void>(madvise(start_, size, MADV_HUGEPAGE));
  // The system call is made directly, since libnuma need not be installed. If the node is full, the pages
  // come from another.
  std::array<unsigned long, 16> nodes{};
  constexpr int bits = 8 * sizeof(unsigned long);
  if (node && *node < bits * static_cast<int>(nodes.size())) {
    nodes.at(static_cast<std::size_t>(*node / bits)) = 1UL << static_cast<unsigned>(*node % bits);
    is_bound_ =
        syscall(SYS_mbind, start_, size, MPOL_PREFERRED, nodes.data(), bits * nodes.size() + 1, 0) == 0;
  }
  std::memset(start_, 0, size);
}

HostPages::~HostPages() { munmap(start_, size_); }

}  // namespace icsim::probe
