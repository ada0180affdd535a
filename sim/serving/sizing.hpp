// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/serving_runs.hpp"

// These functions find the fewest instances that meet a deadline. Requests are dealt in turn, so one instance
// with every nth request shows how n would fare, at an nth of the cost. Such a *sample* omits events and the
// traffic of other instances. A bisection on samples gives a first number, and whole runs then confirm or
// correct it.
namespace icsim::serving {

/// Gives the results of some numbers of instances of the first pool, each scaled up from its sample. Among
/// them are the fewest that sustain the load, if any do. In the decode role the pool gets the prompts' caches
/// for nothing. In the prefill role it makes only first tokens, for clients that send `rate` requests a
/// second.
std::vector<ServingResult> sample_pool(ServingRuns& runs, const Serving& serving, ServingPool::Role role,
                                       double rate = 0);

/// Sets the numbers of instances that the pools leave open, and gives the whole runs that it has made.
std::vector<ServingResult> size_pools(ServingRuns& runs, Serving& serving);

/// Gives the first result that sustains its load on the fewest GPUs. If none does, it gives the one with the
/// most requests on time.
const ServingResult& leanest(const std::vector<ServingResult>& results);
double requests_a_second(const ServingResult& result);

}  // namespace icsim::serving
