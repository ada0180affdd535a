// This header is internal: it may change in any release.
#pragma once

#include "icsim/trace/matching.hpp"

namespace icsim::trace {

struct ReplayOptions {
  /// These are the GPUs of all the job's ranks, in order.
  std::vector<std::size_t> gpus;
  /// These multiply the times of compute kernels, and the gaps that the host leaves.
  double scale = 1;
  double host_scale = 1;
  /// These ranks are taken to be like the others, although they have files.
  std::vector<std::size_t> without;
  Location without_at;
  /// A job with more nodes than this has runs of its kernels joined into single tasks.
  std::size_t most_single_nodes = 100'000;
};

/// Gives the program that replays a job. The replay models each rank as a graph of nodes, each of which
/// starts by the rule at `TraceNode`. Compute kernels and the host's gaps keep their recorded times,
/// multiplied by the options' factors, while collectives and messages are simulated on the platform. Copies
/// keep their recorded times and use no links, and compute does not slow the simulated collectives. The job
/// keeps its ranks and layout. Ranks that would wait for each other for ever cannot finish.
Program replay_program(const Job& job, const ReplayOptions& options);

/// Gives what the files of the ranks at `places` hold, and where their time went.
ReplayResult summarise(const Job& job, const Matching& matching, const std::vector<std::size_t>& places);
/// Says in the program's notes and warnings what the replay assumes, and what the files lack.
void add_remarks(const Job& job, const Matching& matching, const ReplayResult& result, Program& program);

}  // namespace icsim::trace
