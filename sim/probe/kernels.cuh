#pragma once

#include <cstddef>
#include <cstdint>

namespace icsim::probe {

/// Gives two 16-bit floats of random sign and mantissa, which are ordinary numbers both as half and as
/// bfloat16. Zeros would let a matrix product run cooler, and so faster, than on real weights.
__host__ __device__ inline std::uint32_t pattern(std::size_t index) {
  std::uint32_t mixed = static_cast<std::uint32_t>(index) * 2654435761U;
  mixed = (mixed ^ (mixed >> 15U)) * 2246822519U;
  return ((mixed ^ (mixed >> 13U)) & 0x83ff83ffU) | 0x34003400U;
}

__device__ inline std::size_t thread_index() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void do_nothing() {}

/// Holds a stream while the host queues work behind it, so that the host's pace is not what is timed.
__global__ void hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void fill(std::uint32_t* words, std::size_t count) {
  for (std::size_t i = thread_index(); i < count; i += thread_count()) words[i] = pattern(i);
}

__global__ void find_wrong(const std::uint32_t* words, std::size_t count, std::uint32_t* is_wrong) {
  for (std::size_t i = thread_index(); i < count; i += thread_count()) {
    if (words[i] != pattern(i)) *is_wrong = 1;
  }
}

/// Makes a series of dependent loads. The words are zeros, but the compiler cannot know that, so each load
/// waits for the one before.
__global__ void chase(const volatile std::uint32_t* words, int loads, int stride, std::uint32_t* sink) {
  std::uint32_t at = 0;
  for (int i = 0; i < loads; ++i) at += stride + words[at];
  *sink = at;
}

/// Keeps a window of reads outstanding. A warp reads one `Word` for each thread, which is one or four cache
/// lines, and reads the next when that has come. `zero` is 0, which the compiler cannot know, so it must
/// wait. The loads bypass the caches, and go round a buffer of a power of two words.
template <class Word>
__global__ void read_window(const Word* words, std::size_t count, std::size_t in_flight, int rounds,
                            std::uint32_t zero, std::uint32_t* sink) {
  // Warps are dealt to the blocks in turn, so that a small window is spread over the multiprocessors.
  std::size_t at =
      (threadIdx.x / warpSize * std::size_t{gridDim.x} + blockIdx.x) * warpSize + threadIdx.x % warpSize;
  if (at >= in_flight) return;
  for (int i = 0; i < rounds; ++i) {
    const Word word = __ldcv(words + (at & (count - 1)));
    if constexpr (sizeof(Word) == sizeof(std::uint32_t)) {
      at += in_flight + (word & zero);
    } else {
      at += in_flight + ((word.x ^ word.y ^ word.z ^ word.w) & zero);
    }
  }
  if (at == 0) *sink = 1;
}

__global__ void read_memory(const uint4* __restrict__ data, std::size_t count, std::uint32_t* sink) {
  std::uint32_t sum = 0;
#pragma unroll 4
  for (std::size_t i = thread_index(); i < count; i += thread_count())
    sum += data[i].x ^ data[i].y ^ data[i].z ^ data[i].w;
  if (sum == 1) *sink = sum;
}

/// Reads a KV cache as attention does. The first half of the cache is keys and the second values. Each query
/// scores a key and weighs its value.
__global__ void read_cache(const uint4* __restrict__ cache, std::size_t count, int queries,
                           std::uint32_t* sink) {
  float sum = 0;
#pragma unroll 2
  for (std::size_t i = thread_index(); i < count / 2; i += thread_count()) {
    const uint4 key = cache[i];
    const uint4 value = cache[count / 2 + i];
    for (int query = 1; query <= queries; ++query) {
      const float score = __uint_as_float(key.x ^ key.y ^ key.z) * query + __uint_as_float(key.w);
      sum += score * __uint_as_float(value.x ^ value.y ^ value.z ^ value.w);
    }
  }
  if (sum == 1) *sink = 1;
}

}  // namespace icsim::probe
