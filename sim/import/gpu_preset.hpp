#pragma once

#include <optional>
#include <string>

#include "icsim/import/node_survey.hpp"
#include "icsim/platform/platform.hpp"

namespace icsim {

/// A bundled or user's platform, from which an imported one takes what its files do not say.
struct GpuPreset {
  std::string name;
  Node resolved;
  Platform node;
  /// Whether the user or a file named it, rather than a guess. A PCIe card has no NVLinks of its own.
  bool is_certain = false;
  bool is_card = false;

  std::size_t nvlinks() const { return node.links_at(node.gpus().front(), "nvlink"); }
};

/// `given`, unless null, names a preset or a platform. `links` is the most NVLinks of any GPU.
GpuPreset choose_preset(const Node* given, std::size_t links, bool is_switched, NodeSurvey& survey);

}  // namespace icsim
