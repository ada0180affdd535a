// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/serving_runs.hpp"

// These find the fewest instances that meet a deadline. Requests are dealt in turn, so one instance with
// every nth request shows how n would fare, at an nth of the cost. A bisection on such *samples* gives a
// first number, and whole runs then confirm or correct it.
namespace icsim::serving {

/// Gives the results of some numbers of instances of the first pool, each scaled up from its sample. Among
/// them are the fewest that sustain the load, if any do. In the role of a decode pool it gets the prompts'
/// caches for nothing, and in that of a prefill pool it makes only first tokens, for clients that send `rate`
/// requests a second.
std::vector<ServingResult> sample_pool(ServingRuns& runs, const Serving& serving, ServingPool::Role role,
                                       double rate = 0);

/// Sets the numbers of instances that the pools leave open, and gives the whole runs that it has made.
std::vector<ServingResult> size_pools(ServingRuns& runs, Serving& serving);

/// Gives the first of some results that sustains its load on the fewest GPUs, or else the one with most on
/// time.
const ServingResult& leanest(const std::vector<ServingResult>& results);
double requests_a_second(const ServingResult& result);

}  // namespace icsim::serving
