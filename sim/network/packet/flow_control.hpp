// This header is internal: it may change in any release.
#pragma once

#include <memory>

#include "icsim/network/packet/lane.hpp"
#include "icsim/platform/platform.hpp"

namespace icsim::packet {

class PauseBuffer;
class SharedPool;

/// Flow control decides when a port may send into its receiver's buffer. In the usual case each lane has its
/// own credit, which comes back packet by packet. The port handles that case itself, and needs no
/// FlowControl.
class FlowControl {
 public:
  FlowControl() = default;
  FlowControl(const FlowControl&) = delete;
  FlowControl& operator=(const FlowControl&) = delete;
  virtual ~FlowControl() = default;

  /// Says whether the lane may start a packet now. In all these functions, `size` is the room that the packet
  /// takes in the buffer.
  virtual bool may_send(Lane& lane, Bytes size, Picoseconds now) = 0;
  virtual void note_sent(Packet& packet, Bytes size, Picoseconds now) = 0;
  /// Notes that the packet's last byte leaves the buffer at `gone`, which may lie in the future.
  virtual void note_left(const Packet& packet, Bytes size, Picoseconds gone, const WaitCause& holdup) = 0;
  /// Gives the next time at which a blocked lane should try again, if that is known. For a chance that arises
  /// later, the flow control wakes the port itself.
  virtual Picoseconds next_chance(Lane& lane) { return lane.next_credit(); }
  /// Notes that the lane no longer waits to send.
  virtual void end_stall(Lane& /*lane*/) {}
  /// Settles any outstanding credit, once all packets have arrived.
  virtual void finish() {}
};

/// Makes a flow control whose lanes borrow from the receiver's pool once their own credit is spent.
std::unique_ptr<FlowControl> pooled_credit(Port& port, SharedPool& pool);
/// Makes a flow control whose receiver holds credit back until it has `batch` bytes of it.
std::unique_ptr<FlowControl> batched_credit(Port& port, Bytes batch);
/// Makes a flow control whose receiver pauses and resumes the sender, as with PFC.
std::unique_ptr<FlowControl> pause_control(Port& port, const Channel& channel, PauseBuffer& buffer);

}  // namespace icsim::packet
