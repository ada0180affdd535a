#include "icsim/network/packet/ports.hpp"

namespace icsim::packet {

Ports::~Ports() {
  for (Port* port : all_) std::destroy_at(port);
}

Port& Ports::operator[](ChannelId id) {
  Port*& port = by_channel_[id];
  if (port != nullptr) return *port;
  const Channel& channel = platform_.channel(id);
  longest_round_trip_ = std::max(longest_round_trip_, to_picoseconds(channel.round_trip));
  constexpr std::size_t ports_that_fit_the_cache = 2000;
  if (all_.size() == ports_that_fit_the_cache) fabric_.event_queue.start_prefetching();
  Port::Shared shared;
  if (channel.pause) {
    const std::size_t owner = channel.pool > Bytes() ? channel.to : platform_.devices().size() + id;
    shared.pauses = &pause_buffers_.try_emplace(owner, platform_, channel, fabric_).first->second;
  } else if (channel.pool > Bytes()) {
    shared.pool =
        &pools_.try_emplace(channel.to, platform_.device(channel.to).buffer_pool, fabric_.event_queue)
             .first->second;
    shared.pool->set_dynamic_threshold(platform_.device(channel.to).dynamic_threshold);
  }
  if (channel.spec->duplex_bandwidth)
    shared.duplex_free_at = duplex_free_at_.try_emplace(id / 2, channel.count).first->second.data();
  port = all_.emplace_back(std::pmr::polymorphic_allocator<>(&fabric_.memory)
                               .new_object<Port>(platform_, id, channel, fabric_, shared, track_budget_));
  return *port;
}

Port* Ports::find(ChannelId id) const {
  const auto found = by_channel_.find(id);
  return found != by_channel_.end() ? found->second : nullptr;
}

}  // namespace icsim::packet
