#pragma once

#include <string>
#include <vector>

#include "machine.hpp"

namespace icsim::probe {

// These answer the calls of Machine that need NVML. The library is loaded at the first call.
PcieLink nvml_pcie_link(const std::string& bus_id);
std::string nvml_pcie_path(const std::string& bus_id, const std::string& other);
std::vector<NvLink> nvml_nvlinks(const std::string& bus_id);

}  // namespace icsim::probe
