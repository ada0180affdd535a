#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <map>

#include <cublas_v2.h>

#include "all_reduce.hpp"
#include "cuda_calls.cuh"
#include "kernels.cuh"
#include "numa.hpp"
#include "nvml.hpp"
#include "shared_library.hpp"

namespace icsim::probe {
namespace {

constexpr int threads = 512;
constexpr ByteCount word = sizeof(std::uint32_t);

/// The source buffer holds the test pattern, and copies overwrite the target.
struct Buffers {
  std::uint32_t* source = nullptr;
  std::uint32_t* target = nullptr;
  ByteCount size = 0;
  /// This is true for host buffers that lie in the NUMA node that was asked for. Only a GPU uses the members
  /// after it.
  bool is_bound = false;
  std::uint32_t* sink = nullptr;
  int blocks = 0;
  std::optional<Stopwatch> watch;
  std::optional<Stopwatch> second_watch;
};

/// The current GPU has access to a peer's memory for as long as a PeerAccess exists.
class PeerAccess {
 public:
  explicit PeerAccess(int peer) : peer_(peer) {
    check(cudaDeviceEnablePeerAccess(peer, 0), "cudaDeviceEnablePeerAccess");
  }
  ~PeerAccess() { static_cast<void>(cudaDeviceDisablePeerAccess(peer_)); }

 private:
  int peer_;
};

class CudaMachine final : public Machine {
 public:
  std::vector<Gpu> gpus() override {
    int count = 0;
    check(cudaGetDeviceCount(&count),
          "no usable NVIDIA driver or GPU; run this on a GPU node, where nvidia-smi works");
    std::vector<Gpu> found;
    for (int gpu = 0; gpu < count; ++gpu) {
      cudaDeviceProp properties{};
      std::array<char, 32> bus_id{};
      check(cudaGetDeviceProperties(&properties, gpu), "cudaGetDeviceProperties");
      check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), gpu), "cudaDeviceGetPCIBusId");
      ByteCount free = 0;
      ByteCount total = 0;
      // A GPU with no room for a context counts as full.
      if (cudaSetDevice(gpu) != cudaSuccess || cudaMemGetInfo(&free, &total) != cudaSuccess)
        static_cast<void>(cudaGetLastError());
      found.push_back({properties.name, bus_id.data(), properties.major * 10 + properties.minor,
                       properties.multiProcessorCount, properties.totalGlobalMem, free});
    }
    return gpus_ = found;
  }

  PcieLink pcie_link(const std::string& bus_id) override { return nvml_pcie_link(bus_id); }
  std::string pcie_path(const std::string& bus_id, const std::string& other) override {
    return nvml_pcie_path(bus_id, other);
  }
  std::vector<NvLink> nvlinks(const std::string& bus_id) override { return nvml_nvlinks(bus_id); }

  bool has_peer_access(int from, int to) override {
    int has_access = 0;
    check(cudaDeviceCanAccessPeer(&has_access, from, to), "cudaDeviceCanAccessPeer");
    return has_access != 0;
  }

  /// GPUs of one NUMA node share their host buffers.
  std::optional<int> reserve_host(int gpu, ByteCount size) override {
    const std::optional<int> node = numa_node_of(gpus_.at(gpu).bus_id);
    on(gpu);
    if (on_host_.count(node) == 0) {
      const HostPages& pages = pages_.emplace_back(2 * size, node);
      check(cudaHostRegister(pages.start(), 2 * size, cudaHostRegisterPortable | cudaHostRegisterMapped),
            "cudaHostRegister");
      Buffers& buffers = on_host_[node];
      buffers.size = size;
      buffers.source = static_cast<std::uint32_t*>(pages.start());
      buffers.target = buffers.source + size / word;
      buffers.is_bound = pages.is_bound();
      for (std::size_t i = 0; i < size / word; ++i) buffers.source[i] = pattern(i);
    }
    host_of_[gpu] = &on_host_.at(node);
    return host_of_[gpu]->is_bound ? node : std::nullopt;
  }

  void reserve(int place, ByteCount size) override {
    Buffers& buffers = on(place);
    buffers.size = size;
    check(cudaMalloc(&buffers.source, size), "cudaMalloc");
    check(cudaMalloc(&buffers.target, size), "cudaMalloc");
    check(cudaMalloc(&buffers.sink, word), "cudaMalloc");
    buffers.blocks = gpus_.at(place).multiprocessors * 4;
    buffers.watch.emplace();
    buffers.second_watch.emplace();
    fill<<<buffers.blocks, threads>>>(buffers.source, size / word);
    finish("fill");
  }

  void release() override {
    // A reset frees all that a context holds.
    for (int gpu = 0; gpu < static_cast<int>(gpus_.size()); ++gpu) {
      if (cudaSetDevice(gpu) != cudaSuccess || cudaDeviceReset() != cudaSuccess)
        static_cast<void>(cudaGetLastError());
    }
    buffers_.clear();
    host_of_.clear();
    on_host_.clear();
    pages_.clear();
    cublas_ = nullptr;
  }

  Seconds time_copy(Copy kind, int from, int to, ByteCount size, int count) override {
    const bool goes_both_ways = kind == Copy::both_ways;
    const int gpu = from == host ? to : from;
    clear(to, gpu, size);
    if (goes_both_ways) clear(from, gpu, size);
    const Seconds time = time_copies(kind, gpu, from, to, size, count);
    verify(to, gpu, size);
    if (goes_both_ways) verify(from, gpu, size);
    return time;
  }

  Seconds time_load(int gpu, int owner) override {
    // Each load reads a cache line that no earlier load has touched, and all lie within one large page.
    constexpr int loads = 4000;
    constexpr int stride = 64;
    clear(owner, gpu, loads * stride * word);
    Buffers& own = on(gpu);
    std::optional<PeerAccess> access;
    if (owner != host) access.emplace(owner);
    const std::uint32_t* words = seen_from_gpu(owner, buffers_at(owner, gpu).target);
    return time_queued(gpu, 1,
                       [&](cudaStream_t stream, int) {
                         chase<<<1, 1, 0, stream>>>(words, loads, stride, own.sink);
                       }) /
           loads;
  }

  Seconds time_window(int gpu, int owner, ByteCount window) override {
    // Every GPU can keep so many threads on each multiprocessor, so all of them read at once.
    constexpr int resident = 1024;
    const int blocks = gpus_.at(gpu).multiprocessors;
    const ByteCount most = static_cast<ByteCount>(blocks) * resident * word;
    if (window > most * 4) throw Unavailable("this GPU cannot keep the largest windows outstanding");
    Buffers& own = on(gpu);
    std::optional<PeerAccess> access;
    if (owner != host) access.emplace(owner);
    const Buffers& far = buffers_at(owner, gpu);
    const std::uint32_t* words = seen_from_gpu(owner, far.source);
    const int rounds = static_cast<int>(std::clamp<ByteCount>(far.size / window, 200, 2000));
    return time_queued(gpu, 1,
                       [&](cudaStream_t stream, int) {
                         if (window <= most) {
                           read_window<<<blocks, resident, 0, stream>>>(words, far.size / word, window / word,
                                                                        rounds, 0, own.sink);
                         } else {
                           read_window<<<blocks, resident, 0, stream>>>(
                               reinterpret_cast<const uint4*>(words), far.size / sizeof(uint4),
                               window / sizeof(uint4), rounds, 0, own.sink);
                         }
                       }) /
           rounds;
  }

  Seconds time_launch(int gpu, int count) override {
    const cudaStream_t stream = on(gpu).watch->stream;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) do_nothing<<<1, 1, 0, stream>>>();
    const Seconds elapsed = std::chrono::steady_clock::now() - start;
    finish("an empty kernel");
    return elapsed / count;
  }

  Seconds time_memory_read(int gpu, ByteCount size, int count) override {
    Buffers& own = on(gpu);
    return time_queued(gpu, count, [&](cudaStream_t stream, int) {
      read_memory<<<own.blocks, threads, 0, stream>>>(static_cast<const uint4*>(uncached(own, 0, size)),
                                                      size / sizeof(uint4), own.sink);
    });
  }

  Seconds time_cache_read(int gpu, ByteCount size, int queries, int count) override {
    Buffers& own = on(gpu);
    return time_queued(gpu, count, [&](cudaStream_t stream, int) {
      read_cache<<<own.blocks, threads, 0, stream>>>(static_cast<const uint4*>(uncached(own, 0, size)),
                                                     size / sizeof(uint4), queries, own.sink);
    });
  }

  Seconds time_product(int gpu, const Product& product, int count) override {
    static const SharedLibrary cublas("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR));
    const auto check_cublas = [](int status, const char* what) {
      if (status != CUBLAS_STATUS_SUCCESS)
        throw Unavailable(std::string(what) + ": error " + std::to_string(status));
    };
    Buffers& own = on(gpu);
    if (cublas_ == nullptr) check_cublas(cublas.call("cublasCreate_v2", &cublas_), "cublasCreate");
    check_cublas(cublas.call("cublasSetStream_v2", cublas_, own.watch->stream), "cublasSetStream");
    const cudaDataType type = gpus_.at(gpu).capability >= 80 ? CUDA_R_16BF : CUDA_R_16F;
    const auto tokens = static_cast<int>(product.tokens);
    const auto inputs = static_cast<int>(product.inputs);
    const auto outputs = static_cast<int>(product.outputs);
    const float one = 1;
    const float zero = 0;
    return time_queued(gpu, count, [&](cudaStream_t, int) {
      const void* weights =
          uncached(own, 2 * product.tokens * product.inputs, 2 * product.inputs * product.outputs);
      check_cublas(cublas.call("cublasGemmEx", cublas_, CUBLAS_OP_T, CUBLAS_OP_N, outputs, tokens, inputs,
                               &one, weights, type, inputs, own.source, type, inputs, &zero, own.target, type,
                               outputs, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                   "cublasGemmEx");
    });
  }

  AllReduce time_all_reduce(const std::vector<int>& gpus, const std::vector<ByteCount>& sizes,
                            int repeats) override {
    return run_ranks(gpus, sizes, repeats);
  }

 private:
  Buffers& on(int gpu) {
    check(cudaSetDevice(gpu), "cudaSetDevice");
    return buffers_[gpu];
  }

  /// Gives a GPU's buffers, or those on the host that `user` has.
  const Buffers& buffers_at(int place, int user) const {
    return place == host ? *host_of_.at(user) : buffers_.at(place);
  }

  static const std::uint32_t* seen_from_gpu(int owner, std::uint32_t* words) {
    if (owner == host) check(cudaHostGetDevicePointer(&words, words, 0), "cudaHostGetDevicePointer");
    return words;
  }

  static void finish(const char* what) {
    check(cudaGetLastError(), what);
    check(cudaDeviceSynchronize(), what);
  }

  /// Gives the next `size` bytes of the source beyond the offset `first`. Successive calls go round the
  /// buffer, which keeps the bytes out of the GPU's cache.
  const void* uncached(const Buffers& buffers, ByteCount first, ByteCount size) {
    return reinterpret_cast<const char*>(buffers.source) + first +
           turn_++ % ((buffers.size - first) / size) * size;
  }

  Seconds time_queued(int gpu, int count, const std::function<void(cudaStream_t, int)>& queue) {
    constexpr long long cycles_to_queue_one = 60'000;
    const Stopwatch& watch = *on(gpu).watch;
    hold<<<1, 1, 0, watch.stream>>>(cycles_to_queue_one * (count + 2));
    watch.start();
    for (int i = 0; i < count; ++i) queue(watch.stream, i);
    return watch.stop() / count;
  }

  Seconds time_copies(Copy kind, int gpu, int from, int to, ByteCount size, int count) {
    const Stopwatch& second = *on(gpu).second_watch;
    const Buffers& sender = buffers_at(from, gpu);
    const Buffers& receiver = buffers_at(to, gpu);
    std::optional<PeerAccess> access;
    if (kind == Copy::peer) access.emplace(to);
    return time_queued(gpu, count, [&](cudaStream_t stream, int i) {
      if (kind == Copy::peer || kind == Copy::staged)
        return check(cudaMemcpyPeerAsync(receiver.target, to, sender.source, from, size, stream),
                     "cudaMemcpyPeerAsync");
      check(cudaMemcpyAsync(receiver.target, sender.source, size, cudaMemcpyDefault, stream),
            "cudaMemcpyAsync");
      if (kind != Copy::both_ways) return;
      if (i == 0)
        check(cudaStreamWaitEvent(second.stream, buffers_.at(gpu).watch->started, 0), "cudaStreamWaitEvent");
      check(cudaMemcpyAsync(sender.target, receiver.source, size, cudaMemcpyDefault, second.stream),
            "cudaMemcpyAsync");
      if (i + 1 < count) return;
      check(cudaEventRecord(second.ended, second.stream), "cudaEventRecord");
      check(cudaStreamWaitEvent(stream, second.ended, 0), "cudaStreamWaitEvent");
    });
  }

  void clear(int place, int user, ByteCount size) {
    if (place == host) return static_cast<void>(std::memset(buffers_at(host, user).target, 0, size));
    check(cudaMemset(on(place).target, 0, size), "cudaMemset");
    finish("cudaMemset");
  }

  void verify(int place, int user, ByteCount size) {
    std::uint32_t is_wrong = 0;
    if (place == host) {
      const std::uint32_t* words = buffers_at(host, user).target;
      is_wrong = std::memcmp(words, buffers_at(host, user).source, size) != 0 ? 1 : 0;
    } else {
      const Buffers& own = on(place);
      check(cudaMemset(own.sink, 0, word), "cudaMemset");
      find_wrong<<<own.blocks, threads>>>(own.target, size / word, own.sink);
      finish("checking a copy");
      check(cudaMemcpy(&is_wrong, own.sink, word, cudaMemcpyDeviceToHost), "cudaMemcpy");
    }
    if (is_wrong != 0)
      throw Fault("the copied bytes were wrong; suspect the hardware, or PCIe ACS and IOMMU settings");
  }

  std::vector<Gpu> gpus_;
  std::map<int, Buffers> buffers_;
  std::list<HostPages> pages_;
  /// These find the host buffers by their NUMA node, and by the GPU that uses them.
  std::map<std::optional<int>, Buffers> on_host_;
  std::map<int, const Buffers*> host_of_;
  std::size_t turn_ = 0;
  cublasHandle_t cublas_ = nullptr;
};

}  // namespace

std::unique_ptr<Machine> open_cuda_machine() { return std::make_unique<CudaMachine>(); }

}  // namespace icsim::probe
