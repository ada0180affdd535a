#pragma once

#include <string_view>
#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// Reads the output of any tool that it knows, or a CSV file of sizes and times. A file with no curve is bad
/// input.
std::vector<Curve> read_curves(const TextFile& file);

/// Takes what a line like "NCCL_ALGO=Ring" or "NCCL_PROTO set by environment to LL" forces.
void read_forced_choices(std::string_view line, Curve& curve);

}  // namespace icsim
