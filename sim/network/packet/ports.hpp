#pragma once

#include <memory>
#include <unordered_map>

#include "icsim/network/packet/pause_buffer.hpp"
#include "icsim/network/packet/port.hpp"

namespace icsim::packet {

/// The ports of a platform, and what some of them share. Each is made on first use.
class Ports {
 public:
  Ports(const Platform& platform, Fabric& fabric, const TrackBudget& track_budget)
      : platform_(platform), fabric_(fabric), track_budget_(track_budget) {}

  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;
  ~Ports();

  Port& operator[](ChannelId id);
  /// Null if nothing has used it.
  Port* find(ChannelId id) const;
  Fabric& fabric() const { return fabric_; }
  Picoseconds longest_round_trip() const { return longest_round_trip_; }
  bool has_pauses() const { return !pause_buffers_.empty(); }
  /// In the order made.
  const std::vector<Port*>& all() const { return all_; }

 private:
  const Platform& platform_;
  Fabric& fabric_;
  TrackBudget track_budget_;
  Picoseconds longest_round_trip_{1};
  std::vector<Port*> all_;
  std::unordered_map<ChannelId, Port*> by_channel_;
  std::unordered_map<DeviceId, SharedPool> pools_;
  /// These are by device if it has a pool, and otherwise by channel, counted on from the devices.
  std::unordered_map<std::size_t, PauseBuffer> pause_buffers_;
  /// By link and sub-link.
  std::unordered_map<std::size_t, std::vector<Picoseconds>> duplex_free_at_;
};

}  // namespace icsim::packet
