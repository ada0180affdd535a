#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace icsim {

/// Every command that reads measurements takes these arguments.
struct MeasurementArguments {
  std::string platform;
  std::vector<std::string> files;
  /// These values, keyed by flag, supply what the files do not say or say wrongly.
  std::map<std::string, std::string> given;
  bool json = false;
};

struct ValidateArguments : MeasurementArguments {
  std::vector<std::string> overrides;
  std::string fidelity = "packet";
  std::optional<std::string> out;
};

struct CalibrateArguments : MeasurementArguments {
  std::string output;
  std::optional<std::string> out;
};

struct ImportArguments {
  std::vector<std::string> files;
  std::string output;
  /// These values, keyed by flag, supply what the files do not say.
  std::map<std::string, std::string> given;
};

void validate_command(const ValidateArguments& arguments);
void calibrate_command(const CalibrateArguments& arguments);
void import_command(const ImportArguments& arguments);

}  // namespace icsim
