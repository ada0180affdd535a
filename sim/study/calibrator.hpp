// This header is internal: it may change in any release.
#pragma once

#include "icsim/study/calibrate.hpp"
#include "icsim/study/calibrated_file.hpp"
#include "icsim/study/fit_parameters.hpp"

namespace icsim {

/// A Calibrator fits the values that a calibrated file leaves open. A fit *prices* points: it rescales their
/// simulated times without running the network again. That is valid only while NCCL's choices of algorithm
/// and protocol stay the same, so the curves are simulated again after each fit.
class Calibrator {
 public:
  struct Trial {
    Estimates estimates;
    std::vector<Comparison> comparisons;
    double cost = 0;
  };

  /// If the caller has already simulated the curves on `file`, it may pass the results as `known`.
  Calibrator(const std::vector<Curve>& curves, const CalibrationSetup& setup, CalibratedFile file,
             std::vector<Comparison> known = {});

  /// Gives the curves as simulated on the file before any fit.
  const Trial& start() const { return start_; }
  const Platform& base() const { return base_; }

  Trial fit(Trial best, FitParameter::Kind last_kind, bool leaves_points_out, int rounds) const;
  CalibratedFile file_with(const Trial& trial) const;
  std::vector<std::string> undetermined(const Trial& trial) const;

 private:
  void to_duplex_rate(std::vector<FittedValue>& values, const std::string& type) const;
  Evidence evidence_of(const Trial& trial, bool leaves_points_out) const;
  std::vector<Comparison> simulate(const CalibratedFile& file) const;

  const std::vector<Curve>& curves_;
  const CalibrationSetup& setup_;
  CalibratedFile file_;
  Platform base_;
  Trial start_;
  std::vector<FitParameter> parameters_;
};

/// Reads a bundled platform, or a file whose path counts from `folder`.
Platform machine_named(const std::string& name, const std::filesystem::path& folder);
/// For a calibrated file whose base lies in or beside `folder`, these give its text and the resolved platform
/// that it describes.
std::string text_of(const CalibratedFile& file, const std::filesystem::path& folder);
Node resolve_calibrated(const CalibratedFile& file, const std::filesystem::path& folder);

}  // namespace icsim
