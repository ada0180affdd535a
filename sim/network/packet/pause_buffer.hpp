// This header is internal: it may change in any release.
#pragma once

#include <queue>

#include "icsim/network/packet/flow_control.hpp"

namespace icsim::packet {

/// This is the memory behind one input with PFC, or behind all those that share a pool, which
/// platform/flow_control.hpp describes. A packet counts from the arrival of its first byte until its last has
/// left. An input pauses its sender when
///
///   level > xoff + alpha x (free bytes of the device's pool)
///
/// so N inputs that are all held up each take alpha B / (1 + N alpha) of a pool B: a sixteenth for 8 inputs
/// and an alpha of 1 / 8. What arrives after that goes into the input's own headroom. The input resumes its
/// sender when the headroom is empty and the level is as far below that threshold as xon is below xoff.
///
/// Arrivals and departures are known ahead, so they are taken in whenever a sender asks, and on time only
/// while a sender is paused.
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

  /// `first` is one of the channels that it receives.
  PauseBuffer(const Platform& platform, const Channel& first, Fabric& fabric);

  /// A packet arrives at a time, or with a negative size leaves.
  void expect(Input& input, Bytes size, Picoseconds time);
  /// Takes in what has happened until now. A buffer that overflows ends the run.
  void advance(Picoseconds now);

 private:
  struct Change {
    Picoseconds time;
    Bytes size;
    Input* input = nullptr;
    std::int64_t number = 0;

    /// The earliest is the top of the heap. At one instant, departures come first.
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
