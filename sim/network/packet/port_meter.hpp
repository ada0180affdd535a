#pragma once

#include "icsim/network/packet/lane.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim::packet {

/// Watches a port and keeps its counters and timeline. It has no say in what the port does.
class PortMeter {
 public:
  PortMeter(ChannelId id, const Channel& channel, const TrackBudget& track_budget,
            const Picoseconds& skipped);

  /// After the port has acted at `now`: how many sub-links wait for credit, and how much sending lies ahead.
  void observe(Picoseconds now, std::size_t stalled_sub_links, Picoseconds busy_ahead,
               Picoseconds busy_until);
  void count_packet(const Packet& packet, Picoseconds duration) {
    payload_ += packet.payload;
    busy_ += duration;
    task_ = packet.leg->task;
    fresh_in_flight_ = std::max(fresh_in_flight_, packet.lane->in_flight());
  }
  void count_level(Bytes buffered) { fresh_buffered_ = std::max(fresh_buffered_, buffered); }
  /// A sub-link's stall has ended; `holdup` came with its last credit.
  void count_stall(Picoseconds duration, const Holdup& holdup);

  /// Of the mean sub-link, so far.
  Seconds stalled(Picoseconds now) const { return mean(stalled_until(now)); }
  /// A wait for this port is blamed on it, unless it was held up itself in that time.
  Holdup holdup_since(Picoseconds ready, Picoseconds now) const {
    if (ready == now) return {};
    return {now - ready, stalled_sub_links_ > 0 || last_stall_end_ > ready ? root_ : id_};
  }

  /// The root of most of its stalls so far.
  std::size_t main_root() const;

  /// Starts the stretch that `skip` takes as its model.
  void mark(Picoseconds now);
  void count_skipped(Bytes payload) { skipped_payload_ += payload; }
  /// Books `duration` in which the port sent what `count_skipped` was told, and otherwise did as it has since
  /// `mark`. The nominal time for a byte of payload serves if it has sent nothing since.
  void skip(Picoseconds now, Picoseconds duration, std::size_t live, double nominal_picoseconds_per_byte);

  ChannelUse finish();

 private:
  enum class State { idle, sending, stalling };

  Seconds mean(Picoseconds total) const { return to_seconds(total) / count_; }
  Picoseconds stalled_until(Picoseconds now) const {
    return stalled_ + (now - observed_at_) * stalled_sub_links_;
  }
  void blame(std::size_t root, Picoseconds duration);
  std::size_t blame_like_since_mark(Picoseconds duration);
  void draw_skip(Picoseconds now, Span span);
  void record(Picoseconds now, Picoseconds busy_done, Picoseconds busy_until);
  void change_state(State state, Picoseconds now, Picoseconds busy_done);

  ChannelId id_;
  std::size_t count_;
  bool covers_bdp_;

  Bytes payload_;
  /// Summed over the sub-links.
  Picoseconds busy_;
  Picoseconds stalled_;
  Picoseconds observed_at_;
  std::size_t stalled_sub_links_ = 0;
  Picoseconds last_stall_end_;
  std::size_t root_;
  std::size_t downstream_root_ = no_index;
  struct Blame {
    std::size_t root = 0;
    Picoseconds total;
    Picoseconds at_mark;
  };
  std::vector<Blame> stalls_by_root_;

  SpanTrack track_;
  State state_ = State::idle;
  Span span_;
  TaskId task_ = 0;
  /// Peaks since the port last acted.
  Bytes fresh_in_flight_;
  Bytes fresh_buffered_;
  Picoseconds busy_before_span_;
  Picoseconds stalled_before_span_;
  Picoseconds busy_until_;
  Picoseconds busy_ahead_;
  Picoseconds busy_when_observed_;

  const Picoseconds& skipped_;
  Bytes skipped_payload_;
  struct Mark {
    Picoseconds time;
    Bytes payload;
    Picoseconds busy;
    Picoseconds stalled;
    std::int64_t spans = 0;
    /// Peaks since.
    Bytes in_flight;
    Bytes buffered;
  };
  Mark mark_;
};

}  // namespace icsim::packet
