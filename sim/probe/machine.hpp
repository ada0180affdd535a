#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace icsim::probe {

using Seconds = std::chrono::duration<double>;
using ByteCount = std::size_t;

/// One measurement cannot be made; the others go on.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Gpu {
  std::string name;
  std::string bus_id;
  /// 90 for 9.0.
  int capability = 0;
  int multiprocessors = 0;
  ByteCount memory = 0;
  ByteCount free_memory = 0;
};

struct PcieLink {
  unsigned generation = 0;
  unsigned width = 0;
};

struct NvLink {
  bool ends_at_switch = false;
  /// Empty if the driver hides it.
  std::string far_bus_id;
};

enum class Copy { to_device, to_host, both_ways, peer, staged };
/// In place of a GPU's index.
inline constexpr int host = -1;

/// 16-bit: tokens x inputs times inputs x outputs.
struct Product {
  std::size_t tokens = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
};

/// All that the probe asks of the hardware. Any call may throw Unavailable. A call that times `count` things
/// queues them one behind the other, and returns the time of one.
class Machine {
 public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// In CUDA's order, which is that of every index here. NVML has another, so it is asked by bus id.
  virtual std::vector<Gpu> gpus() = 0;
  virtual PcieLink pcie_link(const std::string& bus_id) = 0;
  /// As nvidia-smi calls it: PIX, PXB, PHB, NODE or SYS.
  virtual std::string pcie_path(const std::string& bus_id, const std::string& other) = 0;
  /// Nothing if there is no such link, or it is not active.
  virtual std::optional<NvLink> nvlink(const std::string& bus_id, unsigned index) = 0;
  virtual bool has_peer_access(int from, int to) = 0;

  /// Two buffers of this size on a GPU, or pinned on the host.
  virtual void reserve(int place, ByteCount size) = 0;
  /// Also checks the bytes that arrived.
  virtual Seconds time_copy(Copy kind, int from, int to, ByteCount size, int count) = 0;
  /// Of a kernel's load that depends on the one before.
  virtual Seconds time_load(int gpu, int owner) = 0;
  /// The host's time.
  virtual Seconds time_launch(int gpu, int count) = 0;
  virtual Seconds time_memory_read(int gpu, ByteCount size, int count) = 0;
  virtual Seconds time_cache_read(int gpu, ByteCount size, int queries, int count) = 0;
  virtual Seconds time_product(int gpu, const Product& product, int count) = 0;
  virtual void release() = 0;
  /// With a process for each GPU: for each size, `repeats` times.
  virtual std::vector<std::vector<Seconds>> time_all_reduce(int gpus, const std::vector<ByteCount>& sizes,
                                                            int repeats) = 0;
};

std::unique_ptr<Machine> open_cuda_machine();

}  // namespace icsim::probe
