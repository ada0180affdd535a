// This header is internal: it may change in any release.
#pragma once

#include <queue>

#include "icsim/network/packet/flow_control.hpp"

namespace icsim::packet {

/// This class models priority flow control (PFC) at a receiver, which platform/flow_control.hpp describes. It
/// is the memory behind one input, or behind all the inputs that share a pool. A packet counts from the
/// arrival of its first byte until its last has left. An input pauses its sender when
///
///   level > xoff + alpha x (free bytes of the device's pool)
///
/// So N inputs that are all held up each take alpha B / (1 + N alpha) of a pool B, which is a sixteenth for 8
/// inputs and an alpha of 1 / 8. What arrives after that goes into the input's own headroom. The input
/// resumes its sender when the headroom is empty and the level is as far below that threshold as xon is below
/// xoff. Pauses take no bandwidth, and loss is not modelled: an overflow ends the run.
///
/// Arrivals and departures are known ahead, so the buffer applies them whenever a sender asks. It wakes for
/// each one on time only while a sender is paused.
class PauseBuffer final : public EventHandler {
 public:
  /// This is one lane's part of the memory.
  struct Input {
    Port* sender = nullptr;
    const Channel* channel = nullptr;
    Bytes level;
    Bytes in_pool;
    bool is_paused = false;
    /// Pauses and resumes, in turn, reach the sender at these times.
    Ring<Picoseconds> signals;
  };

  /// `first` may be any one of the channels that feed this buffer.
  PauseBuffer(const Platform& platform, const Channel& first, Fabric& fabric);

  /// Notes that a packet will arrive at `time`, or will leave then if `size` is negative.
  void expect(Input& input, Bytes size, Picoseconds time);
  /// Applies all arrivals and departures up to now. A buffer that overflows ends the run.
  void advance(Picoseconds now);

 private:
  struct Change {
    Picoseconds time;
    Bytes size;
    Input* input = nullptr;
    std::int64_t number = 0;

    /// The order is reversed, so that the earliest change is at the top of the heap. At one instant,
    /// departures come first.
    bool operator<(const Change& other) const {
      return std::tuple(time, size > Bytes(), number) >
             std::tuple(other.time, other.size > Bytes(), other.number);
    }
  };

  void wake(Picoseconds now) override { advance(now); }
  void apply(const Change& change);
  void signal(Input& input, Picoseconds time);
  [[noreturn]] void overflow(const Input& input) const;

  const Platform& platform_;
  Fabric& fabric_;
  Bytes free_;
  double alpha_;
  std::priority_queue<Change> changes_;
  std::int64_t changes_so_far_ = 0;
  std::size_t paused_ = 0;
};

}  // namespace icsim::packet
