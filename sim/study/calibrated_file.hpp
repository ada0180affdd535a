#pragma once

#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/calibration.hpp"

namespace icsim {

struct CalibratedFile {
  /// As the file names it.
  std::string base;
  /// Empty if it stays.
  std::string generation;
  std::string generation_source;
  bool lacks_peer_access = false;
  std::vector<FittedValue> values;

  /// `platform` is the base.
  std::string to_text(const Platform& platform) const;
};

}  // namespace icsim
