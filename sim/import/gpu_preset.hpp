#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "icsim/import/node_survey.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/software/gpu_catalogue.hpp"

namespace icsim {

/// A GpuPreset is a bundled or user's platform, from which an imported one takes what its files do not say.
struct GpuPreset {
  std::string name;
  Node resolved;
  Platform node;
  /// The preset is certain if the user or a file named it, and otherwise is a guess. A card is a PCIe card,
  /// which has no NVLinks of its own.
  bool is_certain = false;
  bool is_card = false;
  /// This is the GPU's entry in the catalogue. It is null for a platform that the user named.
  const GpuProduct* product = nullptr;

  bool has_c2c() const { return std::ranges::count(node.link_types(), "c2c", &LinkSpec::type) > 0; }
  std::size_t nvlinks() const { return node.links_at(node.gpus().front(), "nvlink"); }
};

/// Gives the GPU that the user, or else a file's name for it or device id, says it is.
std::optional<GpuPreset> known_preset(const Node* given, const NodeSurvey& survey);
/// Gives the known preset, or else guesses one and notes that in the survey. `given`, unless null, names a
/// preset or a platform. `links` is the most NVLinks of any GPU.
GpuPreset choose_preset(const Node* given, std::size_t links, bool is_switched, NodeSurvey& survey);

}  // namespace icsim
