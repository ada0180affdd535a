#pragma once

#include <string>
#include <vector>

#include "icsim/platform/platform.hpp"
#include "icsim/program/calibration.hpp"
#include "icsim/software/gpu_catalogue.hpp"

namespace icsim {

struct CalibratedFile {
  /// This is the base platform, as the calibrated file names it.
  std::string base;
  /// This is the software's new generation. It is empty if the base's generation stays.
  std::string generation;
  std::string generation_source;
  bool lacks_peer_access = false;
  std::vector<FittedValue> values;
  /// The GPUs get this product's figures, if there is one.
  const GpuProduct* product = nullptr;
  CalibrationRecord record;
  /// This says whether the platform may be called calibrated.
  bool is_trusted = true;

  /// Gives the text of the file. `platform` must be the base.
  std::string to_text(const Platform& platform) const;
};

}  // namespace icsim
