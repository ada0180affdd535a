#pragma once

#include <string>
#include <vector>

#include "machine.hpp"

namespace icsim::probe {

inline constexpr const char* rank_flag = "--nccl-rank";

/// Starts this program again for each GPU, and returns rank 0's times by size.
std::vector<std::vector<Seconds>> run_ranks(int gpus, const std::vector<ByteCount>& sizes, int repeats);

/// What those processes do with the arguments after `rank_flag`.
void run_rank(const std::vector<std::string>& arguments);

}  // namespace icsim::probe
