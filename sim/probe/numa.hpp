#pragma once

#include <optional>
#include <string>

#include "machine.hpp"

namespace icsim::probe {

/// Gives the NUMA node of a PCI device, if the system tells.
std::optional<int> numa_node_of(const std::string& bus_id);

/// HostPages owns pages of the host's memory. They can be bound to a NUMA node, because a GPU reads the other
/// socket's memory far more slowly.
class HostPages {
 public:
  HostPages(ByteCount size, std::optional<int> node);
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;
  ~HostPages();

  void* start() const { return start_; }
  bool is_bound() const { return is_bound_; }

 private:
  ByteCount size_;
  void* start_;
  bool is_bound_ = false;
};

}  // namespace icsim::probe
