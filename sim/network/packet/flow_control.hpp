// This header is internal: it may change in any release.
#pragma once

#include <memory>

#include "icsim/network/packet/lane.hpp"
#include "icsim/platform/platform.hpp"

namespace icsim::packet {

class PauseBuffer;
class SharedPool;

/// Flow control decides when a port may send into its receiver's buffer. A port whose lanes each have their
/// own credit, which comes back packet by packet, is the usual case and needs none of these.
class FlowControl {
 public:
  FlowControl() = default;
  FlowControl(const FlowControl&) = delete;
  FlowControl& operator=(const FlowControl&) = delete;
  virtual ~FlowControl() = default;

  /// Sizes are what a packet takes of the buffer.
  virtual bool may_send(Lane& lane, Bytes size, Picoseconds now) = 0;
  virtual void note_sent(Packet& packet, Bytes size, Picoseconds now) = 0;
  /// The packet's last byte leaves the buffer at `gone`, which may lie ahead.
  virtual void note_left(const Packet& packet, Bytes size, Picoseconds gone, const WaitCause& holdup) = 0;
  /// Gives the next time, if it is known, at which a lane that may not send should try again. The port is
  /// woken for any other.
  virtual Picoseconds next_chance(Lane& lane) { return lane.next_credit(); }
  /// The lane no longer waits to send.
  virtual void end_stall(Lane& /*lane*/) {}
  /// All packets have arrived.
  virtual void finish() {}
};

/// Lanes borrow from the receiver's pool once their own credit is spent.
std::unique_ptr<FlowControl> pooled_credit(Port& port, SharedPool& pool);
/// The receiver holds credit back until it has `batch` bytes of it.
std::unique_ptr<FlowControl> batched_credit(Port& port, Bytes batch);
/// The receiver pauses and resumes the sender.
std::unique_ptr<FlowControl> pause_control(Port& port, const Channel& channel, PauseBuffer& buffer);

}  // namespace icsim::packet
