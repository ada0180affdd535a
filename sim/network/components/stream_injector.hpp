// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/network/components/footprints.hpp"

namespace icsim::components {

/// Feeds streams to a Network at their start times.
class StreamInjector {
 public:
  StreamInjector(Fidelity fidelity, const NetworkSetup& setup)
      : clock_(setup.clock), on_delivery_(setup.on_delivery), network_(make_network(fidelity, setup)) {}

  void inject(const TimedStream& timed);
  /// Does what Network::recall does. A stream that has not started is cut to nothing, and is delivered now.
  std::vector<Unsent> recall();
  Network& network() { return *network_; }

 private:
  Clock& clock_;
  std::function<void(const Delivery&)> on_delivery_;
  std::unique_ptr<Network> network_;
  /// These streams have not started yet. The key is the tag.
  std::map<std::size_t, Stream> waiting_;
};

/// A side clock runs apart from the run's own clock. A network on it can start in the past and catch up, or
/// run ahead alone.
class SideClock final : public Clock {
 public:
  /// Runs all that is due up to and at `time`, and nothing later.
  void run_until(Seconds time);
  /// Runs up to the leader's next instant. The calls that this clock makes on the way may bring that instant
  /// forward.
  void follow(const Clock& leader);

 private:
  bool run_instant();
};

}  // namespace icsim::components
