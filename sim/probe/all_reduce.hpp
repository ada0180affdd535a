#pragma once

#include <string>
#include <vector>

#include "machine.hpp"

namespace icsim::probe {

inline constexpr const char* rank_flag = "--nccl-rank";

/// Starts this program again for each GPU, as one rank of an all-reduce, and returns the first rank's times.
AllReduce run_ranks(const std::vector<int>& gpus, const std::vector<ByteCount>& sizes, int repeats);

/// Runs one rank in a process that `run_ranks` started, and gives its exit status. `arguments` are those
/// after `rank_flag`.
int run_rank(const std::vector<std::string>& arguments);

}  // namespace icsim::probe
