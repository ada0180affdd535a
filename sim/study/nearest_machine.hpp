// This header is internal: it may change in any release.
#pragma once

#include "icsim/study/calibrate.hpp"
#include "icsim/study/calibrated_file.hpp"

namespace icsim {

/// This is the platform that a calibration starts from.
struct Start {
  CalibratedFile file;
  std::vector<std::string> notes;
  /// The measured machine joins its GPUs in another way than the base does, which no figure can make up for.
  bool is_wired_otherwise = false;
};

/// One curve cannot determine a machine's links, switches and software, but it can say which known machine is
/// nearest. So a bundled base gives way to that of the GPU that the files name, or else to the one that
/// clearly predicts them best. A user's own base stays, and only its software's generation may change.
Start choose_start(const std::vector<Curve>& curves, const CalibrationSetup& setup);

}  // namespace icsim
