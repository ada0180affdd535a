// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/network/components/batch.hpp"

namespace icsim::components {

/// A dispatch is one sending of a batch.
struct Dispatch {
  std::shared_ptr<Batch> batch;
  /// The start may lie in the past if a reservation has kept the batch's links free since then.
  Seconds start;
  TaskId task = 0;
  /// The network calls this when a stream's last byte has arrived. It passes the stream's position in the
  /// batch and the last route that the stream took.
  std::function<void(std::size_t index, const Delivery&, const Route&)> on_delivery;
  /// Gives a stream's route on the links as they are now, or null if it must wait for one to return.
  std::function<const Route*(std::size_t index)> reroute;
  /// The network calls this when the last byte of a slice has left its sender, or at the latest when it has
  /// arrived.
  std::function<void(std::size_t index)> on_departure;
  /// If this is set, the network calls it in place of `on_delivery` for a class of streams that have moved as
  /// one.
  std::function<void(std::span<const std::size_t> indices, const Delivery&, const Route&)> on_class_delivery;
};

/// A flight is a dispatch on its way. A stream travels in several *parts* if a link event or a change of
/// method cuts it.
struct Flight : Dispatch {
  struct Progress {
    /// The stream's software overhead ends at this time. It is negative until the stream has had a route.
    Seconds ready{-1};
    const Route* route = nullptr;
    std::uint32_t parts = 1;
    /// This says why the stream needs packets, apart from any obstacle on its route. It has no value until
    /// the stream has been judged, and is an empty string if rates are valid.
    std::optional<std::string_view> objection;
    Delivery worst;
    /// This many parts have not yet left the sender.
    std::int32_t unsent_parts = 1;
    bool has_departed = false;
    std::optional<Seconds> stranded_since;
  };
  std::size_t number = 0;
  /// This has an entry for each stream. It stays empty while the whole batch moves as lumps, so that such a
  /// batch costs nothing for each stream.
  std::vector<Progress> progress;

  /// Fills in `progress` for a batch that has set out whole.
  void follow_each_stream();

  /// These note that one part of a stream has left its sender, or has arrived.
  void depart(std::size_t index);
  void arrive(std::size_t index, const Delivery& delivery);
};

/// A Pending holds what a flight has still to hand to the links. `sizes` gives the bytes for each stream,
/// which may be zero. If `sizes` is empty, the whole batch is pending.
struct Pending {
  std::shared_ptr<Flight> flight;
  std::vector<Bytes> sizes;
  Seconds not_before;
  bool is_lumped = false;

  Seconds start_of(std::size_t index) const { return std::max(not_before, flight->progress[index].ready); }
};

/// This class gathers the unsent bytes of recalled streams by flight, and returns them in the order of the
/// flights.
class Remainders {
 public:
  void add(const std::shared_ptr<Flight>& flight, std::size_t index, Bytes size);
  std::vector<Pending> take(Seconds now);

 private:
  std::map<std::size_t, Pending> by_flight_;
};

/// This class tracks the parts that are being moved one by one, each under a tag that is never used again. A
/// component may be solved several times over, so a tag can be delivered more than once. Only the first
/// delivery counts.
class Parts {
 public:
  struct Part {
    std::shared_ptr<Flight> flight;
    std::size_t index = 0;
    bool has_departed = false;

    std::optional<std::string_view>& objection() const { return flight->progress[index].objection; }
  };

  std::vector<TimedStream> make(const Pending& pending);
  /// Gives the part with this tag, or null once it has been delivered.
  Part* find(std::size_t tag);
  void depart(std::size_t tag);
  void deliver(const Delivery& delivery);
  /// Makes a new part for the bytes that were cut off the part `tag`, which must not have been delivered yet.
  TimedStream remainder(std::size_t tag, Bytes size, Seconds now);
  /// Turns a part that no network has moved back into bytes that are still to be sent.
  void give_up(const TimedStream& timed, Remainders& into);

 private:
  TimedStream add(Part part, Bytes size, Seconds start);

  std::unordered_map<std::size_t, Part> parts_;
  std::size_t tags_ = 0;
};

}  // namespace icsim::components
