#pragma once

#include "icsim/network/packet/flights.hpp"

namespace icsim::packet {

/// Channels that are out of credit for good, each holding packets that wait for the next and the last for
/// the first. Empty if there are none. `is_at_rest` says that nothing else can happen anyway.
std::vector<ChannelId> find_deadlock(const Ports& ports, const Flights& flights, bool is_at_rest);

}  // namespace icsim::packet
