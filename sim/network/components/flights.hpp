// This header is internal: it may change in any release.
#pragma once

#include <map>

#include "icsim/network/components/batch.hpp"

namespace icsim::components {

/// One sending of a batch.
struct Dispatch {
  std::shared_ptr<Batch> batch;
  /// It lies in the past if a reservation has kept the batch's links free since then.
  Seconds start;
  TaskId task = 0;
  /// Is called with a stream's place in the batch when its last byte has arrived, and with its last route.
  std::function<void(std::size_t index, const Delivery&, const Route&)> on_delivery;
  /// Gives a stream's route on the links as they are now, or null if it must wait for one to return.
  std::function<const Route*(std::size_t index)> reroute;
  /// Is called for a slice when its last byte has left its sender, and at the latest when it has arrived.
  std::function<void(std::size_t index)> on_departure;
  /// If it is given, it is called in place of `on_delivery` for a class of streams that have moved as one.
  std::function<void(std::span<const std::size_t> indices, const Delivery&, const Route&)> on_class_delivery;
};

/// A dispatch on its way. A stream travels in several *parts* if a link event or a change of method cuts it.
struct Flight : Dispatch {
  struct Progress {
    /// Its software's overhead is over then. It is negative until the stream has had a route.
    Seconds ready{-1};
    const Route* route = nullptr;
    std::uint32_t parts = 1;
    /// This says why it needs packets, beyond its route's obstacle, once that has been judged.
    std::optional<std::string_view> objection;
    Delivery worst;
    /// So many parts have not left the sender.
    std::int32_t unsent_parts = 1;
    bool has_departed = false;
    std::optional<Seconds> stranded_since;
  };
  std::size_t number = 0;
  /// It is empty while the whole batch moves as lumps, which then costs nothing for each stream.
  std::vector<Progress> progress;

  /// Fills in `progress` for a batch that has set out whole.
  void follow_each_stream();

  /// These count one part of a stream as having left its sender, and as arrived.
  void depart(std::size_t index);
  void arrive(std::size_t index, const Delivery& delivery);
};

/// What a flight has still to hand to the links: for each stream a part of so many bytes, or none. With no
/// sizes it is the whole batch.
struct Pending {
  std::shared_ptr<Flight> flight;
  std::vector<Bytes> sizes;
  Seconds not_before;
  bool is_lumped = false;

  Seconds start_of(std::size_t index) const { return std::max(not_before, flight->progress[index].ready); }
};

/// The unsent bytes of recalled streams, gathered by flight in the order of the flights.
class Remainders {
 public:
  void add(const std::shared_ptr<Flight>& flight, std::size_t index, Bytes size);
  std::vector<Pending> take(Seconds now);

 private:
  std::map<std::size_t, Pending> by_flight_;
};

/// The parts that are being moved one by one, each under a tag that is never used again. A component may be
/// solved several times over, so a tag can be delivered more than once; only the first counts.
class Parts {
 public:
  struct Part {
    std::shared_ptr<Flight> flight;
    std::size_t index = 0;
    bool has_departed = false;

    std::optional<std::string_view>& objection() const { return flight->progress[index].objection; }
  };

  std::vector<TimedStream> make(const Pending& pending);
  /// Gives null once the part has been delivered.
  Part* find(std::size_t tag);
  void depart(std::size_t tag);
  void deliver(const Delivery& delivery);
  /// Makes a new part of what was cut off another, which has not been delivered.
  TimedStream remainder(std::size_t tag, Bytes size, Seconds now);
  /// Turns a part that no network has moved back into bytes that are still to be sent.
  void give_up(const TimedStream& timed, Remainders& into);

 private:
  TimedStream add(Part part, Bytes size, Seconds start);

  std::unordered_map<std::size_t, Part> parts_;
  std::size_t tags_ = 0;
};

}  // namespace icsim::components
