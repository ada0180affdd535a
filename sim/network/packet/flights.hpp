#pragma once

#include "icsim/core/slots.hpp"
#include "icsim/network/network.hpp"
#include "icsim/network/packet/junction.hpp"
#include "icsim/network/packet/route_plan.hpp"

namespace icsim::packet {

/// This class holds the streams that are on their way. Each is a *flight*, which is laid out as legs and
/// junctions.
class Flights {
 public:
  explicit Flights(Fabric& fabric) : fabric_(fabric), legs_(fabric.memory), junctions_(fabric.memory) {}

  void start(const Stream& stream, const RoutePlan& plan, Picoseconds now);
  /// Notes that the leg has *landed*: its last byte is on its last wire. Gives the flight's arrival time if
  /// this was its last leg to land.
  std::optional<Picoseconds> land(const Leg& leg);
  /// Notes that the leg has left its sender. Gives the flight's tag if this was its last leg to do so.
  std::optional<std::size_t> depart(const Leg& leg);
  Delivery finish(std::size_t index);
  std::vector<Unsent> recall(Picoseconds now);

  /// Counts the flights that have bytes which are not yet on their last wire.
  std::size_t in_the_air() const { return in_the_air_; }
  /// Calls `visit` with the legs of each subflow of each flight, in order of tiers.
  void for_each_subflow(const std::function<void(std::span<Leg* const>)>& visit) const;
  // Release 0.1.0 had this name.
  void for_each_strand(const std::function<void(std::span<Leg* const>)>& visit) const {
    for_each_subflow(visit);
  }

 private:
  struct Flight {
    const RoutePlan* plan = nullptr;
    std::size_t tag = 0;
    std::vector<Leg*> legs;
    /// For each port of the plan, this holds how long it had stalled when the stream began.
    std::vector<Seconds> stalled_before;
    std::size_t legs_to_depart = 0;
    std::size_t legs_to_land = 0;
    Picoseconds lands_at;
  };

  void lay_subflow(const Stream& stream, std::size_t index, const Subflow& subflow, Bytes size);

  Fabric& fabric_;
  Slots<Flight> flights_;
  Pool<Leg> legs_;
  Pool<Junction> junctions_;
  std::size_t in_the_air_ = 0;
  std::vector<std::int64_t> dealt_;
};

}  // namespace icsim::packet
