#include "icsim/engine/shortcuts/alone.hpp"

namespace icsim {

Solution solve_alone(const SolverSetup& setup, std::span<const RoutedMessage> messages,
                     const std::vector<ChannelId>& channels) {
  std::unordered_map<std::size_t, std::size_t> numbers{{no_index, no_index}};
  for (std::size_t i = 0; i < channels.size(); ++i) numbers[channels[i]] = i;
  Solution solution{std::vector<Arrival>(messages.size())};
  Clock clock;
  const auto arrive = [&](const Delivery& delivery) {
    const RoutedMessage& message = messages[delivery.tag];
    solution.arrivals[delivery.tag] = {split_time(clock.now(), message.route->software_overhead,
                                                  *message.route, message.size, delivery.stalled),
                                       numbers.at(delivery.foreign_root)};
  };
  const std::unique_ptr<Network> network = make_network(
      setup.fidelity, {setup.platform, clock, setup.track_budget, arrive, false, setup.on_progress});
  for (std::size_t tag = 0; tag < messages.size(); ++tag) {
    const Route& route = *messages[tag].route;
    if (messages[tag].size == Bytes()) {
      clock.at(route.software_overhead + route.latency, [&arrive, tag] { arrive({tag}); });
    } else {
      clock.at(route.software_overhead, [&, tag] {
        network->send({messages[tag].route, messages[tag].size, 0, messages[tag].salt, tag});
      });
    }
  }
  clock.run();

  RunResult result;
  network->report(result);
  solution.counts = result.engine;
  solution.channels = std::move(result.channels);
  for (ChannelUse& use : solution.channels) {
    use.channel = numbers.at(use.channel);
    for (StallCause& cause : use.causes) cause.root = numbers.at(cause.root);
    for (Span& span : use.spans) span.stall_root = numbers.at(span.stall_root);
  }
  return solution;
}

}  // namespace icsim
