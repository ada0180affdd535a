#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/program/validation.hpp"
#include "icsim/software/software.hpp"

namespace icsim::fit {

/// A Sample is a measured curve of the collection, simulated on its platform with the bundled figures.
struct Sample {
  /// The curves of GB200 racks take part in the fit like the scored ones, but have rows of their own in the
  /// tables.
  enum class Role { scored, forced, supporting, racks };

  Comparison comparison;
  std::string platform;
  Generation generation = Generation::hopper;
  Role role = Role::scored;

  const Curve& curve() const { return comparison.curve; }
};

using Record = std::map<std::string, Node>;
/// Gives the rows of a CSV file, each as a map from the heading's names to its cells.
std::vector<Record> records_of(const TextFile& file);

struct FabricCurve {
  std::string platform;
  Curve curve;
};
/// Reads fabric_curves.csv, whose curves cross racks or other kinds of network.
std::vector<FabricCurve> fabric_curves(const std::filesystem::path& folder);

/// Reads index.csv and curves.csv. It keeps sizes from 1 KiB up, of the curves that are scored, or are of a
/// healthy machine that a bundled platform describes. It adds the GB200 rows of fabric_curves.csv.
std::vector<Sample> simulate_collection(const std::filesystem::path& folder, Fidelity fidelity,
                                        bool supporting_too);

}  // namespace icsim::fit
