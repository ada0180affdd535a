#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// StepCosts holds the costs of one way of passing data between thread blocks, such as one of NCCL's
/// protocols. software/block_work.hpp has the equations.
struct StepCosts {
  /// A hop takes this long inside a domain, and `network_latency` between domains. Both come on top of the
  /// path's α, which is its latency plus its software overhead.
  Seconds latency;
  Seconds network_latency;
  Seconds slice_cost;
  Rate channel_rate;
  double exposure = 0;
};

/// KernelCosts models one kind of compute kernel as a roofline with a rounded corner and a fixed cost:
///
///     time = kernels x kernel + sqrt((memory / memory_share)^2 + (arithmetic / flops_share)^2)
///
/// For example, one kernel of 2 µs whose two terms are 30 µs and 40 µs takes 52 µs. The model omits caches
/// and changes of the clock.
struct KernelCosts {
  Seconds kernel;
  double memory_share = 1;
  double flops_share = 1;

  /// Gives the time of so many kernels. `memory` and `arithmetic` are their times at peak rates. Where the
  /// two are alike, neither hides the other completely.
  Seconds time(double kernels, Seconds memory, Seconds arithmetic) const {
    return kernel * kernels +
           Seconds(std::hypot(memory.value() / memory_share, arithmetic.value() / flops_share));
  }
};

/// CopyCosts holds the times that a CUDA copy adds to its transfer, and the shares of the rate that it
/// reaches.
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

/// SharingCosts says how much an operator and a collective's thread blocks slow each other on one GPU.
struct SharingCosts {
  double efficiency = 1;
  double copy_efficiency = 1;
};

/// ExpertCosts holds what a mixture of experts costs beyond its arithmetic and its bytes on the wire.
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

/// ServingCosts holds what a serving engine's host adds to the steps, and how the requests' tokens pick their
/// experts.
struct ServingCosts {
  Seconds request;
  Seconds prompt_token;
  Seconds layer;
  Seconds latent_layer;
  Seconds handover;
  double favourite_share = 0.25;
};

/// Costs holds the fitted figures of a GPU generation's software. The help texts in costs.cpp, which
/// `figures_of` gathers, say what each one is.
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
  /// The LL data of one NCCL channel crosses the network no faster than this. The limit matters only under
  /// libfabric.
  Rate ll_network_rate{1e13};

  void scale_latencies(double factor);
  /// Makes every thread block of a collective so many times as fast.
  void scale_channels(double factor);
};

/// A Figure names one of the Costs, so that it can be read, fitted and written.
struct Figure {
  /// The key is a dotted path under a platform's `software` key.
  std::string key;
  std::string_view help;
  /// This points to the value. A plain number is a share, from 0 to 1.
  std::variant<Seconds*, Rate*, double*> place;

  /// Gives the value as a number. A time is in seconds, and a rate in bytes a second.
  double value() const;
  void set(double value) const;
  void read(const Node& node) const;
  /// Gives the value as YAML, to about four digits.
  std::string text() const;
};

/// Each of these gives one group of figures. The figures point into `costs`.
std::vector<Figure> collective_figures(Costs& costs);
std::vector<Figure> compute_figures(Costs& costs);
std::vector<Figure> serving_figures(Costs& costs);
/// Gives all figures: the three groups above, those of copies, and `network.ll_rate`.
std::vector<Figure> figures_of(Costs& costs);

}  // namespace icsim
