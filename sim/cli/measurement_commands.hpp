#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace icsim {

/// The arguments of every command that reads measurements.
struct MeasurementArguments {
  std::string platform;
  std::vector<std::string> files;
  std::vector<std::string> overrides;
  /// What the files do not say, or say wrongly, by flag.
  std::map<std::string, std::string> given;
  bool json = false;
};

struct ValidateArguments : MeasurementArguments {
  std::string fidelity = "packet";
  std::optional<std::string> out;
};

void validate_command(const ValidateArguments& arguments);

}  // namespace icsim
