// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <utility>

namespace icsim {

/// Shares a number of spans among tracks that come in turn. What one leaves unused goes to those after it.
class Room {
 public:
  static constexpr std::size_t least_spans = 12;

  /// Of `all` the tracks, `firsts` stand for their classes and get a larger share.
  Room(std::size_t spans, std::size_t firsts, std::size_t all)
      : spans_(spans), weights_(firsts * (weight_of_first - 1) + all) {}

  std::size_t offer(bool is_first) {
    const std::size_t weight = is_first ? weight_of_first : 1;
    return std::max(least_spans, spans_ * weight / std::exchange(weights_, weights_ - weight));
  }
  void take(std::size_t spans) { spans_ -= std::min(spans_, spans); }
  std::size_t left() const { return spans_; }

 private:
  static constexpr std::size_t weight_of_first = 8;

  std::size_t spans_;
  std::size_t weights_;
};

}  // namespace icsim
