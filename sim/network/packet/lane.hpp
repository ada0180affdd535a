#pragma once

#include <utility>

#include "icsim/network/packet/packet.hpp"
#include "icsim/network/packet/ring.hpp"
#include "icsim/program/timeline.hpp"

namespace icsim::packet {

/// A WaitCause says how long a packet stayed in a buffer beyond what it had to, and which channel was the
/// root of that wait. The packet's credit carries it back to the sender, which can then trace its own stalls.
struct WaitCause {
  Picoseconds waited;
  std::size_t root = no_index;
};

/// A lane models credit flow control on one virtual channel of one sub-link. It holds the sender's credit,
/// and the level of the receiver's buffer that the credit stands for. The sender starts a packet only if it
/// has credit for all of it. That credit comes back a fixed time after the packet has left the buffer, so
///
///   in flight = buffer - credit + loan from a shared pool
///   rate      <= buffer / credit round trip
///
/// For example, a buffer of 10 KB with a round trip of 1 us carries at most 10 GB/s. Credits take no
/// bandwidth and are never lost.
class alignas(64) Lane {
 public:
  /// A packet's passage reads only this much of a lane, unless the receiver is `fifo`.
  static constexpr std::size_t hot_bytes = 128;

  Lane(Port& port, std::size_t sub_link, Bytes buffer)
      : port_(&port),
        sub_link_(static_cast<std::uint32_t>(sub_link)),
        credit_(buffer),
        least_credit_(buffer),
        buffer_(buffer) {}

  Port& port() const { return *port_; }
  std::size_t sub_link() const { return sub_link_; }

  bool has_credit(Bytes size, Picoseconds now) {
    while (next_credit_ <= now && !returns_.empty()) {
      credit_ += returns_.front().size;
      last_holdup_ = returns_.front().holdup;
      returns_.pop_front();
      next_credit_ = returns_.empty() ? never : returns_.front().arrives;
    }
    return credit_ >= size;
  }
  /// Spends credit. The peak in flight includes what the pool has lent, so call this after borrowing.
  void spend(Bytes size) {
    credit_ -= size;
    least_credit_ = std::min(least_credit_, credit_ - loan_.size);
  }
  void send_credit_back(Bytes size, Picoseconds arrives, const WaitCause& holdup, Arena& memory) {
    const bool is_in_order = returns_.empty() || returns_[returns_.size() - 1].arrives <= arrives;
    returns_.push_back({arrives, size, holdup}, memory);
    next_credit_ = std::min(next_credit_, arrives);
    if (is_in_order) return;
    // Packets leave a switch at different rates, so one that started later can finish sooner.
    for (std::size_t i = returns_.size() - 1; i > 0 && returns_[i - 1].arrives > arrives; --i)
      std::swap(returns_[i - 1], returns_[i]);
  }
  void prefetch_rings() const {
    returns_.prefetch_ends();
    arrivals_.prefetch_ends();
  }
  Picoseconds next_credit() const { return next_credit_; }
  const WaitCause& last_holdup() const { return last_holdup_; }
  void note_holdup(const WaitCause& holdup) { last_holdup_ = holdup; }
  Bytes in_flight() const { return buffer_ - credit_ + loan_.size; }

  /// A loan is the credit that the lane has borrowed from the receiver's shared pool.
  struct Loan {
    Bytes size;
    bool is_wanted = false;
  };
  Loan& loan() { return loan_; }

  /// Makes the lane keep only the peak of the buffer's level exact. A packet that cannot raise the peak is
  /// then counted before it arrives, which saves storing its time.
  void keep_only_peak_level() { keeps_only_peak_ = true; }
  void expect_in_buffer(Bytes size, Picoseconds arrives, Arena& memory) {
    if (arrivals_.empty() && can_count_early(size)) {
      buffered_ += size;
    } else {
      arrivals_.push_back({arrives, size}, memory);
    }
  }
  /// Takes a packet out of the buffer, and returns the buffer's level as the packet starts to leave.
  Bytes take_from_buffer(Bytes size, Picoseconds now) {
    for (; !arrivals_.empty(); arrivals_.pop_front()) {
      const Arrival& next = arrivals_.front();
      if (!can_count_early(next.size) && next.time > now) break;
      buffered_ += next.size;
    }
    return note_level(std::exchange(buffered_, buffered_ - size));
  }
  Bytes note_level(Bytes level) {
    peak_buffered_ = std::max(peak_buffered_, level);
    return level;
  }
  Bytes peak_in_flight() const { return buffer_ - least_credit_; }
  Bytes peak_buffered() const { return peak_buffered_; }

  /// The line holds the packets at a `fifo` receiver, where only the oldest packet may compete for its
  /// output.
  struct Line {
    PacketList behind_head;
    bool has_head = false;
    Picoseconds head_left;
  };
  Line& line() { return line_; }

 private:
  struct Credit {
    Picoseconds arrives;
    Bytes size;
    WaitCause holdup;
  };
  struct Arrival {
    Picoseconds time;
    Bytes size;
  };

  bool can_count_early(Bytes size) const { return keeps_only_peak_ && buffered_ + size <= peak_buffered_; }

  Port* port_;
  std::uint32_t sub_link_;
  bool keeps_only_peak_ = false;
  Picoseconds next_credit_ = never;
  Ring<Credit> returns_;
  Bytes credit_;
  /// This is the lowest that the credit in hand, less any loan, has been. It gives the peak in flight.
  Bytes least_credit_;
  Ring<Arrival> arrivals_;
  Bytes buffered_;
  Bytes peak_buffered_;
  WaitCause last_holdup_;
  Loan loan_;
  Bytes buffer_;
  Line line_;
};

// Release 0.1.0 had this name.
using Holdup = WaitCause;

}  // namespace icsim::packet
