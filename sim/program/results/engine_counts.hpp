// This is how much work a run took. Include result.hpp, which is where this is promised to stay.
#pragma once

#include <cstdint>

namespace icsim {

struct EngineCounts {
  /// Represented, whether moved or not.
  std::int64_t packet_hops = 0;
  std::int64_t messages = 0;
  /// Processed.
  std::int64_t events = 0;
  /// The shortcuts taken.
  std::int64_t skips = 0;
  std::int64_t rounds_reused = 0;
  std::int64_t parts_folded = 0;
  /// These two shortcuts are retired, and their counts stay 0.
  std::int64_t parts_in_trains = 0;
  std::int64_t parts_as_fluid = 0;
  /// Components were handed to each method this many times.
  std::int64_t parts_by_rates = 0;
  std::int64_t parts_by_packets = 0;
  std::int64_t parts_lumped = 0;
  /// So many of those that moved as rates were solved for one stream of each class of like ones.
  std::int64_t parts_by_quotient = 0;

  /// Adds all but what is represented.
  void add_work(const EngineCounts& more) {
    events += more.events;
    skips += more.skips;
    rounds_reused += more.rounds_reused;
    parts_folded += more.parts_folded;
    parts_in_trains += more.parts_in_trains;
    parts_as_fluid += more.parts_as_fluid;
    parts_by_rates += more.parts_by_rates;
    parts_by_packets += more.parts_by_packets;
    parts_lumped += more.parts_lumped;
    parts_by_quotient += more.parts_by_quotient;
  }
};

}  // namespace icsim
