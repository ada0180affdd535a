#include "icsim/network/packet/dcqcn.hpp"

namespace icsim::packet {
namespace {

/// A NIC never slows a connection below about this share of its line's rate.
constexpr double least_share = 0.001;

}  // namespace

void Dcqcn::note_mark(Picoseconds arrives) {
  // The receiver sends at most one notification in a period. A mark within that period is answered when it
  // ends, unless an answer is already due then.
  const Picoseconds period = to_picoseconds(spec_.notification_period);
  if (arrives <= next_notification_ - period) return;
  const Picoseconds sent = std::max(arrives, next_notification_);
  next_notification_ = sent + period;
  notifications_.push_back(sent + feedback_);
}

void Dcqcn::cut(Picoseconds now) {
  if (last_cut_ != never)
    alpha_ *= std::pow(1 - spec_.g, std::floor(to_seconds(now - last_cut_) / spec_.alpha_period));
  target_ = rate_;
  rate_ = std::max(rate_ * (1 - alpha_ / 2), line_rate_ * least_share);
  alpha_ = (1 - spec_.g) * alpha_ + spec_.g;
  last_cut_ = now;
  next_rise_ = now + to_picoseconds(spec_.increase_period);
  timer_rises_ = byte_rises_ = 0;
  counted_ = {};
}

void Dcqcn::rise() {
  const auto [fewer, more] = std::minmax(timer_rises_, byte_rises_);
  if (more > spec_.fast_recovery)
    target_ = std::min(
        line_rate_, target_ + (fewer > spec_.fast_recovery ? spec_.hyper_increase : spec_.additive_increase));
  rate_ = (rate_ + target_) / 2;
  if (rate_ < line_rate_ * (1 - 1e-6)) return;
  rate_ = line_rate_;
  next_rise_ = never;
}

void Dcqcn::advance(Picoseconds now) {
  while (true) {
    const Picoseconds notified = notifications_.empty() ? never : notifications_.front();
    if (std::min(notified, next_rise_) > now) return;
    if (notified <= next_rise_) {
      notifications_.pop_front();
      cut(notified);
    } else {
      next_rise_ += to_picoseconds(spec_.increase_period);
      ++timer_rises_;
      rise();
    }
  }
}

Picoseconds Dcqcn::pace(Bytes payload, Picoseconds now) {
  advance(now);
  if (rate_ == line_rate_) return now;
  if ((counted_ += payload) >= spec_.byte_counter) {
    counted_ = {};
    ++byte_rises_;
    rise();
  }
  return now + to_picoseconds(payload / rate_);
}

bool Dcqcn::is_shown_by(Picoseconds start, Picoseconds length) const {
  constexpr std::int64_t enough_periods = 200;
  const bool is_undisturbed =
      rate_ == line_rate_ && notifications_.empty() && (last_cut_ == never || last_cut_ < start);
  return is_undisturbed || length >= to_picoseconds(spec_.increase_period) * enough_periods;
}

}  // namespace icsim::packet
