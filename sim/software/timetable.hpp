// This header is internal: it may change in any release.
#pragma once

#include "icsim/software/chain_state.hpp"

namespace icsim {

/// When each stream of a chain runs if every one of its slices takes the same times. The rule of ChainState
/// is followed for the first slices. After those, joined streams move on by one *period* for each slice: the
/// longest of a stream's sending time, a slot's round trip over the window, and a ring's lap over its leads.
struct Timetable {
  /// It follows the rule for about `most_slices` of each stream. If any are given, each stream ends `late` by
  /// so much, which holds up later phases.
  Timetable(const Chain& chain, const std::vector<std::vector<Chain::Edge>>& followers,
            std::span<const HopTimes> hops, std::int64_t most_slices, std::span<const Seconds> late = {});

  /// These are by stream, from the chain's start at time 0.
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
