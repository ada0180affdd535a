#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "icsim/core/node.hpp"
#include "icsim/core/units.hpp"

namespace icsim {

/// A CalibrationRecord says which parts of a platform a calibration has measured. The parts are kept apart
/// because timed copies show nothing of NCCL, and timed collectives show nothing of FLOP/s.
struct CalibrationRecord {
  /// These are the links inside a node, the network between nodes, NCCL's collectives, and kernels.
  enum class Part { links, network, collectives, compute };
  static constexpr std::array<std::string_view, 4> part_names{"links", "network", "collectives", "compute"};

  /// This maps each measured part to the median error that remained after the fit, if that is known.
  std::map<Part, std::optional<double>> parts;
  /// This maps a link type to the measured round trip of a load (a read that crosses no NIC). The credit loop
  /// cannot be longer than that.
  std::map<std::string, Seconds> round_trips;
};

/// Reads the keys `calibrated` and `calibration` of a platform. The first alone vouches for every part.
CalibrationRecord read_calibration_record(const Node& platform);

/// Brings a file that release 0.1.0 calibrated up to date, before it is laid over its base. That release kept
/// no record, and wrote a load's round trip as α.
void migrate_calibration(Node& platform);

}  // namespace icsim
