#include "icsim/network/packet/deadlock.hpp"

#include <set>

namespace icsim::packet {
namespace {

/// This names a channel's buffers for one virtual channel.
using Buffers = std::pair<ChannelId, std::size_t>;
using Waits = std::map<Buffers, std::set<Buffers>>;

constexpr Buffers nothing{no_index, 0};

Waits who_waits_for_whom(const Ports& ports, const Flights& flights) {
  Waits waits;
  const auto add = [&](const PacketList& packets, Buffers wanted) {
    for (const Packet* packet = packets.first(); packet != nullptr; packet = packet->next) {
      waits[{packet->lane->port().id(), packet->stage->virtual_channel}].insert(wanted);
    }
  };
  for (Port* port : ports.all()) {
    port->for_each_input([&](const Queue& queue) {
      add(queue.packets, {port->id(), queue.virtual_channel});
    });
  }
  flights.for_each_subflow([&](std::span<Leg* const> legs) {
    for (const Leg* leg : legs) {
      if (leg->into == nullptr || leg->into->is_memory()) continue;
      const Leg* output = leg->into->blocked_by();
      add(leg->into->waiting(),
          output != nullptr ? Buffers(output->port().id(), output->source.virtual_channel) : nothing);
    }
  });
  return waits;
}

}  // namespace

std::vector<ChannelId> find_deadlock(const Ports& ports, const Flights& flights, bool is_at_rest) {
  Waits waits = who_waits_for_whom(ports, flights);
  if (!is_at_rest)
    std::erase_if(waits, [&](const auto& entry) {
      return !ports.find(entry.first.first)->is_starved(entry.first.second);
    });
  // Buffers that wait for something that can move will get their credit back, so they are dropped.
  const auto can_move = [&](const Buffers& buffers) { return !waits.contains(buffers); };
  while (std::erase_if(waits,
                       [&](const auto& entry) { return std::ranges::any_of(entry.second, can_move); }) > 0) {
  }
  if (waits.empty()) return {};

  std::vector<Buffers> walk;
  Buffers here = waits.begin()->first;
  for (; std::ranges::find(walk, here) == walk.end(); here = *waits.at(here).begin()) walk.push_back(here);
  std::vector<ChannelId> cycle;
  for (auto step = std::ranges::find(walk, here); step != walk.end(); ++step) cycle.push_back(step->first);
  return cycle;
}

}  // namespace icsim::packet
