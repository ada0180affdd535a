#pragma once

#include <filesystem>
#include <functional>

#include "icsim/program/calibration.hpp"

namespace icsim {

struct CalibrationSetup {
  /// A bundled name, or a path relative to `folder`, where the calibrated file will be.
  std::string base;
  std::filesystem::path folder;
  std::size_t workers = 1;
  std::function<void(std::string_view stage, std::size_t done, std::size_t total)> on_progress;
};

/// Fits a platform to complete curves.
Calibration calibrate(const std::vector<Curve>& curves, const CalibrationSetup& setup);

}  // namespace icsim
