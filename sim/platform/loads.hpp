// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/route.hpp"

namespace icsim {

/// These functions model remote reads. A read is a request and its answer, and the *holder* is the device
/// that has the data. Over NICs, software handles a read at both ends. Without them it is a *load*, which
/// hardware answers. With u reads of q bytes outstanding,
///
///     round trip L = 2 x the route's latency + the holder's latency + overhead
///     rate         = min(u q / L, the route's rate for packets of q bytes x load_efficiency)
///
/// The overhead is the links' `load_overhead` for a load, and else twice their `software_overhead`. For
/// example, an H100 reads its host over 320 ns of links and switch, from a memory of 200 ns, with 420 ns of
/// overhead. So L is 1.26 µs, and 256 reads of 128 B reach 26 GB/s. With a header of 24 B on each, PCIe 5
/// carries at most 53 GB/s of them. The model omits that L grows by up to a half as the link fills.
///
/// `request` is the route of the request, which leads to the holder.
std::optional<Seconds> load_overhead_of(const Platform& platform, const Route& request);
Seconds idle_round_trip(const Platform& platform, const Route& request);
/// Gives the part of that round trip which is not overhead.
Seconds bare_round_trip(const Platform& platform, const Route& request);

/// Gives the rate of the answers to reads of a size, each of which has a header of its own.
Rate rate_of_reads(const Platform& platform, const Route& answer, Bytes read_size);

}  // namespace icsim
