#pragma once

#include "icsim/network/packet/flights.hpp"

namespace icsim::packet {

/// Finds a cycle of channels that are out of credit for good, each holding packets that wait for the next.
/// The result is empty if there is none. `is_at_rest` says that no event is pending, so that no credit can
/// still come.
std::vector<ChannelId> find_deadlock(const Ports& ports, const Flights& flights, bool is_at_rest);

}  // namespace icsim::packet
