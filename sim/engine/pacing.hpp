// This header is internal: it may change in any release.
#pragma once

#include "icsim/collective/stream_plan.hpp"
#include "icsim/engine/round_model.hpp"

namespace icsim {

/// Models how a real stack paces its senders, by working out what each message's route means for one of its
/// slices. A sender's streams share its link in proportion to their bytes:
///
///     on_link = the time that the sender's busiest link needs for one slice of each of its streams
///
/// A slice takes at least on_link / efficiency, so together the streams offer the link no more than its
/// efficiency allows. For example, 24 streams with slices of 699 KB on 400 GB/s have on_link = 42 µs. The
/// rates are those of healthy links, since software does not slow down for a weak one: the network must hold
/// it back.
std::vector<RouteTimes> route_times_of(const RunContext& context, const RoundMessages& messages,
                                       const Chain& chain, bool paces_evenly);

/// Gives the pace of a stream that follows no other and that none follows. Its slices then need not be told
/// apart, since it waits only for its own slots.
Pace pace_alone(Bytes size, const Chain::Kind& kind, const RouteTimes& route, const HopTimes& hop);

}  // namespace icsim
