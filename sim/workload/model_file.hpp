// This header is internal: it may change in any release.
#pragma once

#include <filesystem>

#include "icsim/core/node.hpp"

namespace icsim {

/// Loads the model that `reference` names: a bundled one, or a file or a checkpoint's folder relative to
/// `folder`. An hf_quant_config.json beside a config is put under the config's key `hf_quant_config`, so
/// that the result needs no other file.
Node load_model(const Node& reference, const std::filesystem::path& folder);

}  // namespace icsim
