// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/program.hpp"

namespace icsim {

/// This is what one entry of `events` does, as far as it starts or ends a fault.
struct FaultEntry {
  /// This is the entry's index in the list, by which a --set names it.
  std::size_t index = 0;
  Seconds at;
  /// Both lists are in rising order.
  std::vector<std::size_t> links;
  std::vector<std::size_t> gpus;
  std::optional<double> speed;
  std::optional<Seconds> outage;
  bool takes_down = false;
  bool brings_up = false;
};

/// Finds the slowdowns and the outages among entries that are in order of time. Links that never come back
/// are no fault here, since they have no speed to double and no outage to halve.
std::vector<Events::Fault> find_faults(const std::vector<FaultEntry>& entries);

}  // namespace icsim
