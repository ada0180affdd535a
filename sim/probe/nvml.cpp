#include "nvml.hpp"

#include <array>

#include "shared_library.hpp"

namespace icsim::probe {
namespace {

// The values and layouts of nvml.h, which not every CUDA installation has.
constexpr int success = 0;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int feature_enabled = 1;
constexpr int device_type_switch = 2;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  std::array<unsigned, 5> numbers;
  std::array<char, 32> bus_id;
};

const SharedLibrary& nvml() {
  static const SharedLibrary library("libnvidia-ml.so.1");
  static const int status = library.call("nvmlInit_v2");
  if (status != success) throw Unavailable("NVML does not start: error " + std::to_string(status));
  return library;
}

void check_nvml(int status, const char* function) {
  if (status != success)
    throw Unavailable(std::string(function) + ": " +
                      nvml().find<const char*(int)>("nvmlErrorString")(status));
}

template <class... Arguments>
void ask(const char* function, Arguments... arguments) {
  check_nvml(nvml().call(function, arguments...), function);
}

void* device_at(const std::string& bus_id) {
  void* device = nullptr;
  ask("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &device);
  return device;
}

}  // namespace

PcieLink nvml_pcie_link(const std::string& bus_id) {
  PcieLink link;
  // An idle link drops to generation 1, so the current one says little.
  ask("nvmlDeviceGetMaxPcieLinkGeneration", device_at(bus_id), &link.generation);
  ask("nvmlDeviceGetCurrPcieLinkWidth", device_at(bus_id), &link.width);
  return link;
}

std::string nvml_pcie_path(const std::string& bus_id, const std::string& other) {
  int level = 0;
  ask("nvmlDeviceGetTopologyCommonAncestor", device_at(bus_id), device_at(other), &level);
  return level <= 10 ? "PIX" : level <= 20 ? "PXB" : level <= 30 ? "PHB" : level <= 40 ? "NODE" : "SYS";
}

std::optional<NvLink> nvml_nvlink(const std::string& bus_id, unsigned index) {
  void* device = device_at(bus_id);
  int state = 0;
  const int status = nvml().call("nvmlDeviceGetNvLinkState", device, index, &state);
  if (status == invalid_argument || status == not_supported) return std::nullopt;
  check_nvml(status, "nvmlDeviceGetNvLinkState");
  if (state != feature_enabled) return std::nullopt;

  NvLink link;
  PciInfo far{};
  if (nvml().call("nvmlDeviceGetNvLinkRemotePciInfo_v2", device, index, &far) == success)
    link.far_bus_id = far.bus_id.data();
  if (link.far_bus_id.find_first_not_of("fF:.0") == std::string::npos) link.far_bus_id.clear();
  int type = 0;
  const bool knows_type = nvml().call("nvmlDeviceGetNvLinkRemoteDeviceType", device, index, &type) == success;
  // Like NCCL, take a hidden end for a switch.
  link.ends_at_switch = link.far_bus_id.empty() || (knows_type && type == device_type_switch);
  return link;
}

}  // namespace icsim::probe
