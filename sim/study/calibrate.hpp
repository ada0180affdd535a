#pragma once

#include <filesystem>
#include <functional>

#include "icsim/program/calibration.hpp"

namespace icsim {

struct CalibrationSetup {
  /// This is the platform to start from: a bundled name, or a path relative to `folder`. The calibrated file
  /// will lie in `folder`.
  std::string base;
  std::filesystem::path folder;
  std::size_t workers = 1;
  std::function<void(std::string_view stage, std::size_t done, std::size_t total)> on_progress;
};

/// Fits a platform to measured curves, which must have passed through `complete`.
Calibration calibrate(const std::vector<Curve>& curves, const CalibrationSetup& setup);

}  // namespace icsim
