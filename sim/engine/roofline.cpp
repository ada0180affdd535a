#include "icsim/engine/roofline.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {
namespace {

KernelCosts kernel_costs(const Compute& compute, const Costs& costs) {
  KernelCosts kind = compute.kind == ComputeKind::gemm        ? costs.gemm
                     : compute.kind == ComputeKind::attention ? costs.attention
                                                              : costs.elementwise;
  switch (compute.variant) {
    case Compute::Variant::training_attention:
      kind.flops_share /= costs.training_attention_time;
      break;
    case Compute::Variant::latent_inference:
      // Latent attention's heads are wide and in decode share one key, so its kernel runs like a dense
      // product.
      kind.flops_share = costs.gemm.flops_share;
      break;
    case Compute::Variant::grouped:
      kind.flops_share *= costs.experts.product_efficiency;
      break;
    case Compute::Variant::training_elementwise:
      kind.memory_share *= costs.training_elementwise_share;
      break;
    case Compute::Variant::training_permuting:
      kind.memory_share = costs.experts.permute_efficiency;
      break;
    case Compute::Variant::usual:
      break;
  }
  return kind;
}

}  // namespace

Roofline roofline(const Compute& compute, const Device& gpu) {
  const std::optional<FlopRate> peak = gpu.peak_flops(bits_of(compute.precision));
  if (!peak || !gpu.memory_bandwidth) {
    reject(gpu.at,
           fmt::format("'{}' needs {} to run a model", gpu.name,
                       peak ? "'memory_bandwidth', like 3350GB/s," : "'flops_16bit', like 989TFLOP/s,"));
  }
  const Seconds memory = gpu.kv_memory_bandwidth
                             ? std::max((compute.bytes - compute.kv_bytes) / *gpu.memory_bandwidth,
                                        compute.kv_bytes / *gpu.kv_memory_bandwidth)
                             : compute.bytes / *gpu.memory_bandwidth;
  return {memory, compute.flops / *peak};
}

Seconds OperatorTime::time(double memory_share, double processor_share) const {
  const Roofline shared{bounds.memory / memory_share, bounds.arithmetic / processor_share};
  return is_real ? std::max(least, KernelCosts{fixed}.time(1, shared.memory, shared.arithmetic))
                 : shared.time();
}

OperatorTime operator_time(Compute compute, std::size_t place, const Device& gpu, const Costs* costs,
                           Launch launch) {
  // Work that the user has timed is taken to need all the multiprocessors, and no memory bandwidth.
  if (compute.time) return {{{}, *compute.time}};
  if (compute.uneven) {
    const Compute::Load& own = (*compute.uneven)[place];
    compute.flops += own.flops;
    compute.bytes += own.bytes;
    compute.extra_bytes += own.extra_bytes;
    compute.extra_flops += own.extra_flops;
  }
  if (costs == nullptr) return {roofline(compute, gpu)};
  compute.flops += compute.extra_flops;
  compute.bytes += compute.extra_bytes;
  const Roofline peak = roofline(compute, gpu);
  const KernelCosts kind = kernel_costs(compute, *costs);
  const bool is_narrow = gpu.peak_flops(bits_of(compute.precision)) != gpu.flops_16bit;
  const Seconds host = compute.host_sequences > 0
                           ? costs->host_step + costs->host_sequence * compute.host_sequences
                           : Seconds();
  return {{peak.memory / kind.memory_share,
           peak.arithmetic / (kind.flops_share * (is_narrow ? costs->narrow_flops_share : 1))},
          kind.kernel * compute.kernels + host,
          launch == Launch::graph ? Seconds() : costs->kernel_launch * compute.kernels,
          true};
}

Seconds pause_time(const Pause& pause, const Costs* costs, Launch launch) {
  const bool launches = costs != nullptr && launch != Launch::graph;
  return pause.time + (launches ? costs->experts.launch * pause.launched_layers : Seconds());
}

}  // namespace icsim
