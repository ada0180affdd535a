// This header is internal: it may change in any release.
#pragma once

#include <deque>

#include "icsim/network/packet/event_queue.hpp"
#include "icsim/platform/link_spec.hpp"

namespace icsim::packet {

/// DCQCN (Zhu et al., SIGCOMM 2015) sets the rate of one connection. It starts at the line's rate. Its
/// receiver answers marked packets with a *notification*, at most once a period. The sender keeps a rate, a
/// target, and an estimate alpha of the congestion, which starts at 1:
///
///   at a notification      target = rate;  rate = rate (1 - alpha / 2);  alpha = (1 - g) alpha + g
///   after a quiet period   alpha = (1 - g) alpha
///   at each rise           rate = (rate + target) / 2
///
/// A timer and a byte counter each cause rises. After `fast_recovery` rises by either, each rise first adds
/// the additive increase to the target, and after that many by both, the hyper increase. So a sender at 40
/// Gb/s drops to 20 at its first notification, and is back at 39.4 five periods later if no other comes.
///
/// The queue pairs of a connection share one rate here, and notifications take no bandwidth and never queue.
class Dcqcn {
 public:
  /// A notification takes the time `feedback` to reach the sender.
  Dcqcn(const DcqcnSpec& spec, Rate line_rate, Picoseconds feedback)
      : spec_(spec), line_rate_(line_rate), feedback_(feedback), rate_(line_rate), target_(line_rate) {}

  /// Notes that a marked packet reaches the receiver at this time.
  void note_mark(Picoseconds arrives);
  /// Notes that the sender starts a packet now, and gives the earliest time at which it may start the next.
  Picoseconds pace(Bytes payload, Picoseconds now);
  /// Says whether a stretch of time shows the connection's mean rate. Rises are so slow that a short one
  /// looks steady when it is not.
  bool is_shown_by(Picoseconds start, Picoseconds length) const;

 private:
  void advance(Picoseconds now);
  void cut(Picoseconds now);
  void rise();

  const DcqcnSpec& spec_;
  Rate line_rate_;
  Picoseconds feedback_;
  Rate rate_;
  Rate target_;
  double alpha_ = 1;
  /// Notifications reach the sender at the times in `notifications_`. The receiver may not send another
  /// before `next_notification_`.
  std::deque<Picoseconds> notifications_;
  Picoseconds next_notification_;
  Picoseconds last_cut_ = never;
  Picoseconds next_rise_ = never;
  /// These count the rises and the bytes since the last cut of the rate.
  std::size_t timer_rises_ = 0;
  std::size_t byte_rises_ = 0;
  Bytes counted_;
};

}  // namespace icsim::packet
