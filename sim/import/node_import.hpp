#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/core/node.hpp"
#include "icsim/core/text_file.hpp"
#include "icsim/import/gpu_preset.hpp"

namespace icsim {

struct ImportOptions {
  enum class Fabric { switched, direct };
  static constexpr std::array<std::string_view, 2> fabric_names{"switch", "direct"};

  std::optional<Node> gpu;
  /// This says how the GPUs are joined, where the files cannot tell.
  std::optional<Fabric> fabric;
  /// These replace the number and the rate of the NICs in the files.
  std::optional<std::size_t> nics;
  std::optional<Rate> nic_rate;
  /// These say which NICs are cabled, as NCCL_IB_HCA does. `nic_names` outranks the files, and the files
  /// outrank `hcas_in_environment`.
  std::string nic_names;
  std::string hcas_in_environment;
};

struct ImportedNode {
  /// This is the text of a platform file.
  std::string yaml;
  std::vector<std::string> guesses;
};

/// Builds a platform from the output of tools. It recognises each file by its content, and a file of no known
/// kind is bad input.
ImportedNode import_node(const std::vector<TextFile>& files, const ImportOptions& options);

/// Gives the text of a platform file. The survey's PCIe tree, `direct_links` and `switch_links` must be
/// complete.
std::string platform_yaml(const NodeSurvey& survey, const GpuPreset& preset, const std::string& sources);

}  // namespace icsim
