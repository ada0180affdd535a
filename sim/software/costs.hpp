#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// What one way of passing data between thread blocks costs.
struct StepCosts {
  /// Of a hop, beyond the path's α.
  Seconds latency;
  Seconds network_latency;
  Seconds slice_cost;
  Rate channel_rate;
  double exposure = 0;
};

/// What one kind of kernel costs beyond the roofline.
struct KernelCosts {
  Seconds kernel;
  double memory_share = 1;
  double flops_share = 1;

  /// `memory` and `arithmetic` are the times at peak rates. Where they are alike, neither hides the other
  /// whole.
  Seconds time(double kernels, Seconds memory, Seconds arithmetic) const {
    return kernel * kernels +
           Seconds(std::hypot(memory.value() / memory_share, arithmetic.value() / flops_share));
  }
};

/// What a CUDA copy adds to its transfer.
struct CopyCosts {
  Seconds to_device;
  Seconds to_host;
  Seconds both_ways;
  Seconds peer;
  Seconds staged;
  double read_efficiency = 1;
  double staged_efficiency = 1;
  Seconds network;
  double to_device_efficiency = 1;
  double to_host_efficiency = 1;
  double memory_read_efficiency = 1;
};

/// What an operator and a collective's thread blocks cost each other on one GPU.
struct SharingCosts {
  double efficiency = 1;
  double copy_efficiency = 1;
};

/// What a mixture of experts costs beyond its arithmetic and its bytes on the wire.
struct ExpertCosts {
  Seconds network_latency;
  double direct_efficiency = 1;
  Seconds forwarded_kernel;
  Rate block_rate;
  Seconds one_sided_kernel;
  double product_efficiency = 1;
  double permute_efficiency = 1;
  Seconds launch;
};

/// What a serving engine's host adds to the steps, and how its requests' tokens pick their experts.
struct ServingCosts {
  Seconds request;
  Seconds prompt_token;
  Seconds layer;
  Seconds latent_layer;
  Seconds handover;
  double favourite_share = 0.25;
};

/// The fitted figures of a GPU generation's software. `figures_of` says what each is.
struct Costs {
  Seconds kernel;
  Seconds launch;
  Seconds peer_latency;
  Rate copy_rate;
  double link_efficiency = 1;
  double network_efficiency = 1;
  double contention = 0;
  double jitter = 0;
  StepCosts ll;
  StepCosts ll128;
  StepCosts simple;
  StepCosts nvls;
  double nvls_efficiency = 1;
  StepCosts send;
  Seconds send_setup;
  double send_proxy_share = 0;
  double send_efficiency = 1;
  Rate send_network_rate;
  Seconds direct_latency;
  Rate direct_copy_rate;

  KernelCosts gemm;
  KernelCosts attention;
  KernelCosts elementwise;
  double narrow_flops_share = 1;
  Seconds kernel_launch;
  Seconds host_step;
  Seconds host_sequence;
  Seconds token_exchange;
  CopyCosts copy;
  SharingCosts sharing;
  double training_attention_time = 1;
  Seconds pat_piece_cost;
  Seconds multimem_latency;
  ExpertCosts experts;
  double training_elementwise_share = 1;
  ServingCosts serving;
  /// One channel's LL data crosses the network no faster than this. It binds only under libfabric.
  Rate ll_network_rate{1e13};

  void scale_latencies(double factor);
  /// Makes every thread block of a collective so many times as fast.
  void scale_channels(double factor);
};

/// One of the Costs by name, for reading, fitting and writing.
struct Figure {
  /// A dotted path under a platform's `software` key.
  std::string key;
  std::string_view help;
  /// A plain number is a share, from 0 to 1.
  std::variant<Seconds*, Rate*, double*> place;

  /// In seconds or bytes a second.
  double value() const;
  void set(double value) const;
  void read(const Node& node) const;
  /// As YAML, to four digits.
  std::string text() const;
};

/// They point into `costs`.
std::vector<Figure> collective_figures(Costs& costs);
std::vector<Figure> compute_figures(Costs& costs);
std::vector<Figure> serving_figures(Costs& costs);
/// Those, and the copies'.
std::vector<Figure> figures_of(Costs& costs);

}  // namespace icsim
