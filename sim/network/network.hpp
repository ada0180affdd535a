#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "icsim/core/clock.hpp"
#include "icsim/platform/route.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// A stream is the network's unit of work: some bytes that cross a route.
struct Stream {
  const Route* route = nullptr;
  Bytes size;
  TaskId task = 0;
  /// The salt varies which paths get the remainder when the bytes do not divide evenly.
  std::size_t salt = 0;
  /// The sender chooses this number, and gets it back in the Delivery.
  std::size_t tag = 0;
  /// The sender offers payload no faster than this.
  std::optional<Rate> cap;
  /// The stream is one slice of a chained stream, so its sender must learn when its last byte has left.
  bool is_slice = false;
};

/// A delivery reports that a stream's last byte has arrived.
struct Delivery {
  std::size_t tag = 0;
  /// The worst link on the stream's way lacked credit for this long while the stream ran.
  Seconds stalled;
  /// The *root* of a stall is the channel that it traces back to, and a root is *foreign* if the stream does
  /// not cross it. This is the foreign root that caused the most stalled time.
  std::size_t foreign_root = no_index;
  /// The delivery is reported late if its component was solved from a start in the past. This then holds the
  /// true time of arrival.
  std::optional<Seconds> time;
  /// The stream was moved with a class of like streams, so its time is that of the class and not its own.
  bool is_lumped = false;
  /// The stream had no route for this long, and waited for a link to return.
  Seconds stranded;
  /// This is the link that `stalled` refers to, or `no_index` if none lacked credit.
  std::size_t stalled_link = no_index;
  /// This share of that link's stalls had foreign roots.
  double foreign_share = 1;

  /// Finds the foreign root and share, from the worst link's stalls by root.
  void note_roots(std::span<const ChannelTime> roots, const std::function<bool(ChannelId)>& is_on_route);
};

/// This holds the bytes that a recall has cut off the stream with this tag.
struct Unsent {
  std::size_t tag = 0;
  Bytes size;
};

struct NetworkSetup {
  const Platform& platform;
  Clock& clock;
  /// This limits the timeline of each channel.
  TrackBudget track_budget;
  std::function<void(const Delivery&)> on_delivery;
  /// If this is set, the network moves every packet and skips nothing.
  bool exact = false;
  /// The network calls this now and then during a long stretch between the clock's instants.
  std::function<void(Seconds now)> on_progress;
  /// The network calls this, through the clock, when the last byte of a slice has left its sender.
  std::function<void(std::size_t tag)> on_departure;
  /// These are the bundles of the streams' routes. Only the packet model reports a bundle's single channels.
  const Bundles* bundles = &no_bundles();
};

/// Moves streams at one fidelity.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// Starts a stream of one byte or more now.
  virtual void send(const Stream& stream) = 0;
  /// Cuts every stream short at what has left its sender. Each is still delivered, later.
  virtual std::vector<Unsent> recall() = 0;
  /// Tells the network that this link's health has changed in the platform. The streams must have been
  /// recalled first.
  virtual void link_changed(std::size_t link) = 0;
  /// Fills in the result's channels and engine counts. Every stream must have been delivered.
  virtual void report(RunResult& result) = 0;
  /// Gives the events processed so far, where they are many enough to matter.
  virtual std::int64_t events() const { return 0; }
};

/// Makes the network of a fidelity. The flow fidelity needs a running SimGrid engine.
std::unique_ptr<Network> make_network(Fidelity fidelity, const NetworkSetup& setup);

}  // namespace icsim
