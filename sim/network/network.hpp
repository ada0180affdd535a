#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "icsim/core/clock.hpp"
#include "icsim/platform/route.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// The network's unit of work: bytes over a route.
struct Stream {
  const Route* route = nullptr;
  Bytes size;
  TaskId task = 0;
  /// Varies which paths of the route take a remainder.
  std::size_t salt = 0;
};

/// Called when the last byte has arrived, with how long the worst link on its way lacked credit meanwhile.
using OnDelivery = std::function<void(Seconds stalled)>;

struct NetworkSetup {
  const Platform& platform;
  Clock& clock;
  /// Of each channel's timeline.
  TrackBudget track_budget;
};

/// Moves streams at one fidelity.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// Starts a stream of one byte or more now.
  virtual void send(const Stream& stream, OnDelivery on_delivery) = 0;
  /// Once every stream is delivered: fills in the result's channels and engine counts.
  virtual void report(RunResult& result) = 0;
};

std::unique_ptr<Network> make_packet_network(const NetworkSetup& setup);
/// Needs a running SimGrid engine.
std::unique_ptr<Network> make_flow_network(const NetworkSetup& setup);
std::unique_ptr<Network> make_analytic_network(const NetworkSetup& setup);

}  // namespace icsim
