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

/// This is thrown when one measurement cannot be made. The others go on.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// This is thrown when the machine gave wrong bytes, or a rank of the all-reduce failed. The machine is then
/// faulty, and not just unmeasured.
struct Fault : Unavailable {
  using Unavailable::Unavailable;
};

struct Gpu {
  std::string name;
  std::string bus_id;
  /// This is the compute capability, such as 90 for 9.0.
  int capability = 0;
  int multiprocessors = 0;
  ByteCount memory = 0;
  ByteCount free_memory = 0;
};

struct PcieLink {
  unsigned generation = 0;
  unsigned width = 0;
  /// This is the GPU's PCI device id, which names the product.
  unsigned device_id = 0;
};

struct NvLink {
  bool ends_at_switch = false;
  /// This is the PCI bus id of the link's far end. It is empty if the driver hides it.
  std::string far_bus_id;
};

enum class Copy { to_device, to_host, both_ways, peer, staged };
/// This stands for the host wherever a GPU's index is expected.
inline constexpr int host = -1;

/// A kernel's reads are of this size, which is one cache line.
inline constexpr ByteCount read_size = 128;

/// AllReduce holds the times of each size that the all-reduce completed, and what stopped it or went wrong.
struct AllReduce {
  std::vector<std::vector<Seconds>> times;
  std::vector<std::string> faults;
};

/// A Product multiplies a matrix of tokens x inputs by one of inputs x outputs, in 16-bit numbers.
struct Product {
  std::size_t tokens = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
};

/// Machine is all that the probe asks of the hardware. Any call may throw Unavailable. A call that times
/// `count` operations queues them one behind the other, and returns the time of one.
class Machine {
 public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// Gives the GPUs in CUDA's order, which every index here follows. NVML has another order, so it is asked
  /// by bus id.
  virtual std::vector<Gpu> gpus() = 0;
  virtual PcieLink pcie_link(const std::string& bus_id) = 0;
  /// Gives the PCIe path between two GPUs as nvidia-smi names it: PIX, PXB, PHB, NODE or SYS.
  virtual std::string pcie_path(const std::string& bus_id, const std::string& other) = 0;
  /// Gives the GPU's active links. It throws if the driver cannot say, which is not the same as having none.
  virtual std::vector<NvLink> nvlinks(const std::string& bus_id) = 0;
  virtual bool has_peer_access(int from, int to) = 0;

  /// Makes two buffers of this size on a GPU.
  virtual void reserve(int gpu, ByteCount size) = 0;
  /// Makes the two pinned buffers that a GPU uses on the host, in the memory of its own NUMA node. It gives
  /// that node, or nothing if the system does not tell or does not let it choose.
  virtual std::optional<int> reserve_host(int gpu, ByteCount size) = 0;
  /// Times a copy. It also checks the bytes that arrived, and throws a Fault if they are wrong.
  virtual Seconds time_copy(Copy kind, int from, int to, ByteCount size, int count) = 0;
  /// Gives the time of one load from the memory of `owner`, in a kernel whose loads each wait for the one
  /// before.
  virtual Seconds time_load(int gpu, int owner) = 0;
  /// Gives the round trip of a read while a kernel keeps so many bytes of reads outstanding.
  virtual Seconds time_window(int gpu, int owner, ByteCount window) = 0;
  /// Gives the time that the host takes to launch a kernel.
  virtual Seconds time_launch(int gpu, int count) = 0;
  virtual Seconds time_memory_read(int gpu, ByteCount size, int count) = 0;
  virtual Seconds time_cache_read(int gpu, ByteCount size, int queries, int count) = 0;
  virtual Seconds time_product(int gpu, const Product& product, int count) = 0;
  /// Frees the buffers and gives up the GPUs, which in exclusive-process mode only one process can have.
  virtual void release() = 0;
  /// Runs a process for each of the GPUs, and times each size `repeats` times.
  virtual AllReduce time_all_reduce(const std::vector<int>& gpus, const std::vector<ByteCount>& sizes,
                                    int repeats) = 0;
};

std::unique_ptr<Machine> open_cuda_machine();

}  // namespace icsim::probe
