#include "icsim/platform/checks.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/platform/graph.hpp"

namespace icsim {
namespace {

void check_ports(const Platform& platform, DeviceId id, const PortLimit& limit) {
  std::size_t used = 0;
  for (const ChannelId out : platform.channels_from(id)) {
    const Channel& channel = platform.channel(out);
    if (limit.type.empty() || channel.spec->type == limit.type) used += channel.count;
    if (used <= limit.ports) continue;
    const std::string type = limit.type.empty() ? "" : limit.type + " ";
    reject(platform.links()[out / 2].at,
           fmt::format("too many links on '{0}': it has {1} {2}ports and {3} {2}links; remove links or raise "
                       "'ports' ({4})",
                       platform.device(id).name, limit.ports, type, platform.links_at(id, limit.type),
                       to_text(platform.device(id).at)));
  }
}

void check_gpus_connected(const Platform& platform) {
  const std::vector<DeviceId>& gpus = platform.gpus();
  if (gpus.size() < 2) return;
  // The search starts from a GPU that has links, so that the error names the one that was forgotten.
  const auto wired =
      std::ranges::find_if(gpus, [&](DeviceId id) { return !platform.channels_from(id).empty(); });
  const DeviceId start = wired != gpus.end() ? *wired : gpus.front();
  const std::vector<std::size_t> hops = hops_from(platform, {start});
  for (const DeviceId gpu : gpus) {
    if (hops[gpu] != unreachable) continue;
    reject(platform.device(gpu).at,
           fmt::format("'{}' is unreachable from '{}'; add a link to it under 'links'",
                       platform.device(gpu).name, platform.device(start).name));
  }
}

}  // namespace

void check_wiring(const Platform& platform) {
  const bool has_cpu = platform.count_of(DeviceKind::cpu) > 0;
  for (DeviceId id = 0; id < platform.devices().size(); ++id) {
    for (const PortLimit& limit : platform.device(id).port_limits) check_ports(platform, id, limit);
    const Device& device = platform.device(id);
    if ((!device.peer_access || !device.gpudirect) && !has_cpu) {
      reject(
          device.at,
          fmt::format("'{}' stages data through host memory, and the platform has no device of 'kind: cpu'",
                      device.name));
    }
  }
  check_gpus_connected(platform);
}

}  // namespace icsim
