// This header is internal: it may change in any release.
#pragma once

#include "icsim/core/text_file.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// These read the OSU micro-benchmarks, and perftest's ib_write_bw and its kin. Each gives nothing if the
/// file is another tool's.
std::vector<Curve> read_osu(const TextFile& file);
std::vector<Curve> read_perftest(const TextFile& file);

/// Adds a point for the rate that many back-to-back messages of one size reached, as the time of one message.
/// The rate of a test in both directions is the sum of the two.
void add_streaming_rate(Bytes size, Rate rate, Curve& curve);

}  // namespace icsim
