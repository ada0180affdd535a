#include "icsim/engine/roofline.hpp"

#include <fmt/core.h>

namespace icsim {

Roofline roofline(const Compute& compute, const Device& gpu) {
  const bool is_narrow = compute.precision == Precision::bits8 && gpu.flops_8bit;
  const std::optional<FlopRate> peak = is_narrow ? gpu.flops_8bit : gpu.flops_16bit;
  if (!peak || !gpu.memory_bandwidth) {
    reject(gpu.at,
           fmt::format("'{}' needs {} to run a model", gpu.name,
                       peak ? "'memory_bandwidth', like 3350GB/s," : "'flops_16bit', like 989TFLOP/s,"));
  }
  return {compute.bytes / *gpu.memory_bandwidth, compute.flops / *peak};
}

}  // namespace icsim
