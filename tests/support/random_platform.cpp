#include "support/random_platform.hpp"

#include <fmt/core.h>

namespace icsim::test {
namespace {

std::string random_link_type(Dice& dice) {
  const int payload = dice.pick({64, 256, 256, 1000, 4096});
  const int header = dice.pick({0, 16, 26});
  const int rate = dice.pick({5, 20, 25, 63});
  const int latency = dice.pick({0, 50, 250, 1000});
  const int virtual_channels = dice.pick({1, 1, 2});
  const std::string packets =
      fmt::format("buffer: {}B", (payload + header) * dice.between(1, 40) + dice.between(0, 50));
  const std::string buffer = dice.pick<std::string>({packets, packets, "buffer: unbounded", ""});
  return fmt::format(
      "{{bandwidth: {}GB/s, latency: {}ns, payload: {}B, header: {}B, virtual_channels: {}, {}}}", rate,
      latency, payload, header, virtual_channels, buffer);
}

}  // namespace

RandomPlatform random_platform(Dice& dice) {
  const int leaves = dice.between(1, 3);
  const int gpus = leaves * dice.between(2, 4);
  std::string yaml = "platform:\n  link_types:\n";
  for (const char* name : {"edge", "core"}) yaml += fmt::format("    {}: {}\n", name, random_link_type(dice));
  yaml += fmt::format("  devices:\n    gpu: {{kind: gpu, count: {}, {}}}\n", gpus,
                      dice.pick({"", "", "drain_rate: 12GB/s"}));
  for (const auto& [name, count] : {std::pair("leaf", leaves), std::pair("spine", dice.between(1, 2))}) {
    const int latency = dice.pick({0, 100});
    yaml += fmt::format("    {}: {{kind: switch, count: {}, latency: {}ns, queueing: {}}}\n", name, count,
                        latency, dice.pick({"voq", "voq", "fifo"}));
  }
  yaml += fmt::format("  links:\n    - {{between: [gpu, leaf], type: edge, wiring: in_order, count: {}}}\n",
                      dice.between(1, 3));
  yaml += fmt::format("    - {{between: [leaf, spine], type: core, count: {}}}\n", dice.between(1, 3));
  return {yaml, gpus};
}

std::vector<RandomTransfer> random_transfers(Dice& dice, int gpus, int count, int most_bytes) {
  std::vector<RandomTransfer> transfers;
  for (int i = 0; i < count; ++i) {
    const int from = dice.between(0, gpus - 1);
    transfers.push_back({from, (from + dice.between(1, gpus - 1)) % gpus, dice.between(1, most_bytes),
                         dice.pick({0, dice.between(0, most_bytes / 50)})});
  }
  return transfers;
}

std::string transfers_yaml(const std::vector<RandomTransfer>& transfers) {
  std::string yaml = "workload:\n  kind: transfers\n  transfers:\n";
  for (const RandomTransfer& transfer : transfers) {
    yaml += fmt::format("    - {{from: gpu{}, to: gpu{}, size: {}, at: {}ns}}\n", transfer.from, transfer.to,
                        transfer.bytes, transfer.start_ns);
  }
  return yaml;
}

}  // namespace icsim::test
