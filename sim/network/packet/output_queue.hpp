// This header is internal: it may change in any release.
#pragma once

#include <queue>

#include "icsim/core/random.hpp"
#include "icsim/network/packet/packet.hpp"

namespace icsim::packet {

/// This class models a switch's view of the queue for one output. Packets really wait in their inputs'
/// buffers, so it holds none and only counts their bytes. A switch needs that count if it routes by its
/// outputs' loads, or marks packets by their queues (ECN). A packet that leaves a queue of q bytes behind is
/// marked with the probability
///
///   0                                     up to k_min
///   p_max (q - k_min) / (k_max - k_min)   up to k_max
///   1                                     above k_max
class OutputQueue {
 public:
  /// The queue marks nothing if `marking` is null.
  OutputQueue(const DcqcnSpec* marking, std::uint64_t seed) : marking_(marking), dice_(seed) {}

  void expect(const Packet& packet) {
    bound_ += packet.on_wire;
    if (marking_ != nullptr) coming_.emplace(packet.ready, packet.on_wire);
  }

  void take(Packet& packet, Picoseconds now) {
    bound_ -= packet.on_wire;
    if (marking_ == nullptr) return;
    for (; !coming_.empty() && coming_.top().first <= now; coming_.pop()) waiting_ += coming_.top().second;
    waiting_ -= packet.on_wire;
    if (waiting_ <= marking_->k_min) return;
    const double chance =
        waiting_ > marking_->k_max
            ? 1
            : marking_->p_max * ((waiting_ - marking_->k_min) / (marking_->k_max - marking_->k_min));
    packet.is_marked = packet.is_marked || to_share(scramble(++dice_)) < chance;
  }

  /// Gives the bytes that wait for the output, or have chosen it and are on their way to the switch.
  Bytes bound() const { return bound_; }

 private:
  using Coming = std::pair<Picoseconds, Bytes>;

  const DcqcnSpec* marking_;
  std::uint64_t dice_;
  Bytes bound_;
  Bytes waiting_;
  std::priority_queue<Coming, std::vector<Coming>, std::greater<>> coming_;
};

}  // namespace icsim::packet
