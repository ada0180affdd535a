#pragma once

#include <memory>
#include <unordered_map>

#include "icsim/network/packet/pause_buffer.hpp"
#include "icsim/network/packet/port.hpp"

namespace icsim::packet {

/// This class owns the ports of a platform, and the pools and limits that some of them share. It makes each
/// on first use.
class Ports {
 public:
  Ports(const Platform& platform, Fabric& fabric, const TrackBudget& track_budget)
      : platform_(platform), fabric_(fabric), track_budget_(track_budget) {}

  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;
  ~Ports();

  Port& operator[](ChannelId id);
  /// Gives the channel's port, or null if nothing has used that channel.
  Port* find(ChannelId id) const;
  Fabric& fabric() const { return fabric_; }
  Picoseconds longest_round_trip() const { return longest_round_trip_; }
  bool has_pauses() const { return !pause_buffers_.empty(); }
  /// Gives the ports in the order in which they were made.
  const std::vector<Port*>& all() const { return all_; }

 private:
  const Platform& platform_;
  Fabric& fabric_;
  TrackBudget track_budget_;
  Picoseconds longest_round_trip_{1};
  std::vector<Port*> all_;
  std::unordered_map<ChannelId, Port*> by_channel_;
  std::unordered_map<DeviceId, SharedPool> pools_;
  /// The key is the receiving device if it has a pool. Otherwise it is the number of devices plus the
  /// channel.
  std::unordered_map<std::size_t, PauseBuffer> pause_buffers_;
  /// For each link and sub-link, this holds the time until which the duplex limit is used up.
  std::unordered_map<std::size_t, std::vector<Picoseconds>> duplex_free_at_;
};

}  // namespace icsim::packet
