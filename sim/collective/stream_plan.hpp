// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/request.hpp"
#include "icsim/software/collective_costs.hpp"
#include "icsim/software/tuning.hpp"

namespace icsim {

/// How a stack runs a collective: as rounds of streams, with a barrier after each. NCCL has no barriers, so
/// each of its collectives is one round, whose streams form a chain.
struct StreamPlan {
  std::string_view algorithm;
  std::optional<Protocol> protocol;
  std::size_t channels = 1;
  /// The ideal stack has none, and its streams are neither paced nor chained.
  std::optional<Kernel> kernel;
  Schedule schedule;
  /// Its streams are the messages of a round, in order.
  Chain chain;
  /// All streams of a kind of hop take the pace of the busiest sender, so that no receiver gets too much.
  bool paces_evenly = false;
  /// A plan with too many waves of sends to solve each has no rounds of its own, but a few *samples*, each
  /// the plan of one wave. They run in the order of `sampled_waves`, with a barrier after each wave.
  struct SampledWaves {
    std::size_t sample = 0;
    std::size_t count = 1;
  };
  std::vector<StreamPlan> samples;
  std::vector<SampledWaves> sampled_waves;
  /// A stream stands for the like channels between two ranks, and each of those has a connection of its own.
  std::size_t connections = 1;
};

/// The software that runs the collectives.
struct Library {
  Stack stack = Stack::ideal;
  const Tuning& tuning;
  /// As in Kernel.
  std::size_t launches = 1;
  bool samples_waves = false;
};

StreamPlan plan_streams(const Request& request, const Library& library);
/// Plans the algorithm's rounds as the textbook gives them.
StreamPlan plan_textbook_streams(const Request& request);

}  // namespace icsim
