#include "nvml.hpp"

#include <array>
#include <optional>

#include "shared_library.hpp"

namespace icsim::probe {
namespace {

// These values and layouts are those of nvml.h, which not every CUDA installation has.
constexpr int success = 0;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int feature_enabled = 1;
constexpr int device_type_switch = 2;
constexpr unsigned field_link_count = 91;
constexpr unsigned field_link_state = 165;
constexpr unsigned most_nvlinks = 36;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  std::array<unsigned, 3> address;
  /// The upper 16 bits are the device's id, and the lower 16 the vendor's.
  unsigned device_and_vendor;
  unsigned subsystem;
  std::array<char, 32> bus_id;
};

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  /// The first word is the value, if that is an unsigned int.
  std::array<unsigned, 2> words;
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

std::optional<unsigned> field_of(void* device, unsigned field, unsigned scope) {
  FieldValue value{field, scope, 0, 0, 0, 0, {}};
  const bool is_known =
      nvml().call("nvmlDeviceGetFieldValues", device, 1, &value) == success && value.status == success;
  return is_known ? std::optional(value.words[0]) : std::nullopt;
}

/// Says whether a link is up, if the driver can tell. From Hopper on the older call is not supported, so NCCL
/// reads a field there too.
std::optional<bool> is_up(void* device, unsigned index, int major) {
  if (const std::optional<unsigned> state =
          major >= 9 ? field_of(device, field_link_state, index) : std::nullopt)
    return *state != 0;
  int state = 0;
  const int status = nvml().call("nvmlDeviceGetNvLinkState", device, index, &state);
  if (status == invalid_argument || status == not_supported) return std::nullopt;
  check_nvml(status, "nvmlDeviceGetNvLinkState");
  return state == feature_enabled;
}

NvLink far_end_of(void* device, unsigned index) {
  NvLink link;
  PciInfo far{};
  if (nvml().call("nvmlDeviceGetNvLinkRemotePciInfo_v2", device, index, &far) == success)
    link.far_bus_id = far.bus_id.data();
  if (link.far_bus_id.find_first_not_of("fF:.0") == std::string::npos) link.far_bus_id.clear();
  int type = 0;
  const bool knows_type = nvml().call("nvmlDeviceGetNvLinkRemoteDeviceType", device, index, &type) == success;
  // A link whose far end is hidden is taken to end at a switch, as NCCL takes it.
  link.ends_at_switch = link.far_bus_id.empty() || (knows_type && type == device_type_switch);
  return link;
}

}  // namespace

PcieLink nvml_pcie_link(const std::string& bus_id) {
  PcieLink link;
  // An idle link drops to generation 1, so the current one says little.
  ask("nvmlDeviceGetMaxPcieLinkGeneration", device_at(bus_id), &link.generation);
  ask("nvmlDeviceGetCurrPcieLinkWidth", device_at(bus_id), &link.width);
  PciInfo own{};
  ask("nvmlDeviceGetPciInfo_v3", device_at(bus_id), &own);
  link.device_id = own.device_and_vendor >> 16U;
  return link;
}

std::string nvml_pcie_path(const std::string& bus_id, const std::string& other) {
  int level = 0;
  ask("nvmlDeviceGetTopologyCommonAncestor", device_at(bus_id), device_at(other), &level);
  return level <= 10 ? "PIX" : level <= 20 ? "PXB" : level <= 30 ? "PHB" : level <= 40 ? "NODE" : "SYS";
}

std::vector<NvLink> nvml_nvlinks(const std::string& bus_id) {
  void* device = device_at(bus_id);
  int major = 0;
  int minor = 0;
  ask("nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
  std::vector<NvLink> links;
  bool has_answer = field_of(device, field_link_count, 0) == 0U;
  for (unsigned index = 0; index < most_nvlinks; ++index) {
    const std::optional<bool> state = is_up(device, index, major);
    has_answer = has_answer || state.has_value();
    if (state.value_or(false)) links.push_back(far_end_of(device, index));
  }
  if (!has_answer) throw Unavailable("the driver does not say whether there are any");
  return links;
}

}  // namespace icsim::probe
