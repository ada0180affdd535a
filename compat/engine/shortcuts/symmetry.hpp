#pragma once

#include <optional>

#include "icsim/collective/schedule.hpp"

namespace icsim {

/// A round in which every rank does what the one `step` before it does, on hardware that looks the same from
/// both. The first `step` ranks then stand for all, if their routes are wrapped onto one channel of each
/// orbit.
class Symmetry {
 public:
  /// Nothing if the round or the platform has no such symmetry. Sizes may differ by a byte.
  static std::optional<Symmetry> find(const Platform& platform, const std::vector<DeviceId>& gpus,
                                      const Messages& messages);

  std::size_t step() const { return step_; }
  std::size_t copies() const { return copies_; }
  /// Where a channel is, seen from the ranks `turns` steps on.
  ChannelId turned(ChannelId id, std::size_t turns) const;
  /// The route on the first channel of each orbit. Nothing if copies share one of its channels, or if a
  /// switch on it tells them apart.
  std::optional<Route> wrap(const Platform& platform, Route route) const;

 private:
  Symmetry(std::size_t step, std::size_t copies, const std::vector<ChannelId>& image);

  std::size_t step_;
  std::size_t copies_;
  std::vector<std::vector<ChannelId>> orbits_;
  /// By channel: its orbit, and its position there.
  std::vector<std::pair<std::size_t, std::size_t>> places_;
};

}  // namespace icsim
