// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/chain_state.hpp"

namespace icsim {

/// A Timetable works out when each stream of a chain runs, if all slices of a stream take the same times. It
/// omits the network, so nothing else holds a slice up. It applies the rule of ChainState to the first
/// slices. After those, streams that are joined by edges move on by one *period* for each slice:
///
///     period = max( a stream's sending time,
///                   a slot's round trip / the window,
///                   a ring's lap / the sum of its leads )
///
/// For example, if sending takes 1 µs and each of 8 slots comes back after 12 µs, the period is 1.5 µs.
struct Timetable {
  /// Applies the rule to about `most_slices` slices of each stream. If `late` is not empty, each stream ends
  /// later by its entry, which holds up later phases.
  Timetable(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
            std::span<const HopTimes> hops, std::int64_t most_slices, std::span<const Seconds> late = {});

  /// These have one entry for each stream. The chain starts at time 0.
  std::vector<Seconds> first_starts;
  std::vector<Moment> last_arrivals;
  std::vector<Moment> periods;

  Moment end() const;

 private:
  void follow(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
              std::span<const HopTimes> hops, std::int64_t most_slices, std::span<const Seconds> late);
};

/// Moves a chain's slices by their hops' times, up to `most_slices` of each stream of one phase. A slice that
/// would leave its sender after `until` is not started.
void follow_phase(const Chain& chain, std::span<const std::uint32_t> members, std::span<const HopTimes> hops,
                  std::int64_t most_slices, Seconds until, ChainState& state);

/// Gives the streams of each phase, in order.
std::vector<std::vector<std::uint32_t>> phases_of(const Chain& chain);

}  // namespace icsim
