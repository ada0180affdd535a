// These counts say how much work a simulation took. Include them through result.hpp, which is the stable
// header.
#pragma once

#include <cstdint>

namespace icsim {

struct EngineCounts {
  /// The run represents this many packet hops and messages, whether it moved them or took a shortcut.
  std::int64_t packet_hops = 0;
  std::int64_t messages = 0;
  /// The run processed this many events.
  std::int64_t events = 0;
  /// These count the shortcuts that the run took.
  std::int64_t skips = 0;
  std::int64_t rounds_reused = 0;
  std::int64_t parts_folded = 0;
  /// These two shortcuts are retired, and their counts stay 0.
  std::int64_t parts_in_trains = 0;
  std::int64_t parts_as_fluid = 0;
  /// A *part* is a component: streams that are joined by shared links. These count the parts that each method
  /// was given.
  std::int64_t parts_by_rates = 0;
  std::int64_t parts_by_packets = 0;
  std::int64_t parts_lumped = 0;
  /// This many of the parts that moved as rates were solved for only one stream of each class of like
  /// streams.
  std::int64_t parts_by_quotient = 0;

  /// Adds all the counts except `packet_hops` and `messages`, which measure the traffic and not the work.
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
