#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/program/validation.hpp"

namespace icsim {

/// A fitted value is a figure of a platform that calibration determines from measurements.
struct FittedValue {
  /// These keys lead to the value from the top of the platform's file.
  std::vector<std::string> path;
  /// The unit is "s" or "B/s", or empty for a share.
  std::string unit;
  double before = 0;
  double value = 0;
  /// These are the bounds of the value's 95 % interval.
  double low = 0;
  double high = 0;
  /// These are the names of the curves that depend on the value.
  std::vector<std::string> sources;

  std::string key() const;
  /// Writes a number in the value's unit, as YAML.
  std::string text(double number) const;
  std::string interval_text() const { return text(low) + " to " + text(high); }
};

struct Calibration {
  struct Errors {
    ErrorSummary before;
    ErrorSummary after;
  };
  struct Crossover {
    std::string fast;
    std::string slow;
    double bytes = 0;
  };

  std::string platform;
  /// This is the text of the calibrated platform's file.
  std::string yaml;
  std::vector<FittedValue> values;
  /// These are the keys of link types that the measurements do not determine, which stay as they were.
  std::vector<std::string> undetermined;
  /// These are the errors on every fourth point, with the values fitted to the other points only.
  Errors left_out;
  Errors all;
  std::optional<Crossover> crossover;
  std::vector<SlowPair> slow_pairs;
  std::vector<std::string> notes;
  /// These are the measurements beside the platform as it was, and as it is now.
  std::vector<Comparison> before;
  std::vector<Comparison> after;
  /// These parts of the platform now count as calibrated, each with the median error that is left.
  std::vector<std::pair<std::string, double>> parts;
};

}  // namespace icsim
