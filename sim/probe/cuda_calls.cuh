#pragma once

#include <string>

#include <cuda_runtime.h>

#include "machine.hpp"

namespace icsim::probe {

inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  // The error must be cleared, or the next kernel's check would report it again.
  static_cast<void>(cudaGetLastError());
  throw Unavailable(std::string(what) + ": " + cudaGetErrorString(status));
}

/// A Stopwatch holds a CUDA stream of the current GPU, and the events that time it.
class Stopwatch {
 public:
  Stopwatch() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    check(cudaEventCreate(&started), "cudaEventCreate");
    check(cudaEventCreate(&ended), "cudaEventCreate");
  }

  void start() const { check(cudaEventRecord(started, stream), "cudaEventRecord"); }
  Seconds stop() const {
    float milliseconds = 0;
    check(cudaGetLastError(), "a kernel's launch");
    check(cudaEventRecord(ended, stream), "cudaEventRecord");
    check(cudaEventSynchronize(ended), "cudaEventSynchronize");
    check(cudaEventElapsedTime(&milliseconds, started, ended), "cudaEventElapsedTime");
    return Seconds(milliseconds / 1000.0);
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t started = nullptr;
  cudaEvent_t ended = nullptr;
};

}  // namespace icsim::probe
