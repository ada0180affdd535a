#pragma once

#include <array>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"
#include "icsim/software/choices.hpp"

namespace icsim {

/// Tuning holds the figures by which NCCL and vLLM choose an algorithm, a protocol and a number of NCCL
/// channels. NCCL takes the choice with the lowest estimate of latency + size / bandwidth. The figures decide
/// what runs, never how long it takes. The help texts in tuning.cpp say what each one is.
struct Tuning {
  struct Latencies {
    ByProtocol<Seconds> base;
    ByProtocol<Seconds> nvlink;
    ByProtocol<Seconds> pcie;
    ByProtocol<Seconds> network;
  };
  /// The three rates apply to one NVLink domain, to two, and to more.
  using ByDomains = std::array<Rate, 3>;

  Latencies ring;
  Latencies tree;
  Seconds nvls_latency;
  Seconds nvls_tree_latency;
  Seconds post_overhead;
  double ring_plateau = 1;
  ByProtocol<std::vector<double>> tree_correction;
  bool corrects_nvls_tree = false;

  double nvlink_share = 1;
  std::vector<Rate> local_speeds;
  std::vector<Rate> network_speeds;
  bool splits_every_path = true;

  ByDomains ll_cap;
  ByDomains ring_ll128_cap;
  ByDomains tree_ll128_cap;
  ByDomains tree_cap;
  ByDomains nvls_tree_cap;
  bool has_ll128 = true;
  double nvls_share = 0;
  std::array<std::size_t, 2> nvls_channels{};

  Bytes direct_limit;
  /// These limits are for 2, 4, 6 and 8 ranks. vLLM takes its peer kernel below `peer_limits`, and then
  /// symmetric memory up to `symmetric_limits`. From `multimem_ranks` ranks on, the kernel for symmetric
  /// memory reduces in the switch.
  std::array<Bytes, 4> peer_limits{};
  std::array<Bytes, 4> symmetric_limits{};
  std::size_t multimem_ranks = 2;

  struct Pat {
    Seconds base;
    Seconds network;
    Seconds rank;
    double share = 1;
  };
  Pat pat;
  /// NCCL's search for rings and trees packs this many paths into the NVLinks of the generation's
  /// best-connected GPU.
  std::size_t nvlink_paths = 16;
};

Tuning read_tuning(const Node& map);

}  // namespace icsim
