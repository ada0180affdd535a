// This header is internal: it may change in any release.
#pragma once

#include "icsim/import/gpu_preset.hpp"

namespace icsim {

/// Gives the keys of an imported GPU. Measured figures override the catalogue's, which override those of the
/// preset's `device`.
Node gpu_figures(Node device, const GpuPreset& preset, const NodeSurvey& survey);

}  // namespace icsim
