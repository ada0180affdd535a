// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/request.hpp"
#include "icsim/software/collective_costs.hpp"
#include "icsim/software/tuning.hpp"

namespace icsim {

/// A StreamPlan says how a stack runs a collective: as rounds of streams, with a barrier after each. NCCL has
/// no barriers, so each of its collectives is one round, whose streams form a chain.
struct StreamPlan {
  std::string_view algorithm;
  std::optional<Protocol> protocol;
  std::size_t channels = 1;
  /// The ideal stack has no kernel, and its streams are neither paced nor chained.
  std::optional<Kernel> kernel;
  Schedule schedule;
  /// The chain's streams are the messages of a round, in order.
  Chain chain;
  /// If this is set, all streams of one kind of hop take the pace of the busiest sender, so that no receiver
  /// gets too much.
  bool paces_evenly = false;
  /// A *wave* is the set of an all-to-all's sends that run at once. A plan with too many waves to solve each
  /// has no rounds of its own. It has a few *samples* instead, each the plan of one wave. They run in the
  /// order of `sampled_waves`, with a barrier after each wave.
  struct SampledWaves {
    std::size_t sample = 0;
    std::size_t count = 1;
  };
  std::vector<StreamPlan> samples;
  std::vector<SampledWaves> sampled_waves;
  /// A stream stands for this many like NCCL channels between two ranks, each of which has a connection of
  /// its own.
  std::size_t connections = 1;
};

/// This describes the software that runs the collectives.
struct Library {
  Stack stack = Stack::ideal;
  const Tuning& tuning;
  /// One host thread launches this many kernels for a collective. It launches none in a CUDA graph.
  std::size_t launches = 1;
  bool samples_waves = false;
};

StreamPlan plan_streams(const Request& request, const Library& library);
/// Plans the algorithm's rounds as the textbook gives them.
StreamPlan plan_textbook_streams(const Request& request);

}  // namespace icsim
