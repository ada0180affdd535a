#pragma once

#include <span>

#include "icsim/engine/courier.hpp"

namespace icsim {

struct RoutedMessage {
  const Route* route = nullptr;
  Bytes size;
  std::size_t salt = 0;
};

/// What messages that start together do on an idle network, from time 0. Channels are numbered within it.
struct Solution {
  /// By message. They have no route.
  std::vector<Arrival> arrivals;
  std::vector<ChannelUse> channels;
  EngineCounts counts;
};

struct SolverSetup {
  const Platform& platform;
  Fidelity fidelity = Fidelity::packet;
  TrackBudget track_budget;
  std::function<void(Seconds)> on_progress;
  bool allows_fluid = false;
};

/// Runs messages of a collective on a network of their own. `channels` are all that they use, in the order
/// that numbers them.
Solution solve_alone(const SolverSetup& setup, std::span<const RoutedMessage> messages,
                     const std::vector<ChannelId>& channels);

}  // namespace icsim
