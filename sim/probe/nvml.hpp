#pragma once

#include <optional>
#include <string>

#include "machine.hpp"

namespace icsim::probe {

// As in Machine. NVML is loaded at the first call.
PcieLink nvml_pcie_link(const std::string& bus_id);
std::string nvml_pcie_path(const std::string& bus_id, const std::string& other);
std::optional<NvLink> nvml_nvlink(const std::string& bus_id, unsigned index);

}  // namespace icsim::probe
