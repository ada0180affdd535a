#include "icsim/platform/path_choice.hpp"
#include "icsim/platform/router.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

std::vector<std::string> wiring_of(const Platform& platform) {
  std::vector<std::string> names;
  for (ChannelId id = 0; id < platform.channels().size(); id += 2) {
    names.push_back(platform.channel_name(id) + " x" + std::to_string(platform.channel(id).count));
  }
  return names;
}

TEST_CASE("the short form builds what the long form does") {
  const std::string types = "link_types: {wire: {bandwidth: 1GB/s}}\n";
  const Platform long_form = platform_from(types + R"(
devices: {gpu0: {kind: gpu}, gpu1: {kind: gpu}, sw0: {kind: switch}, sw1: {kind: switch}}
links:
  - {between: [gpu0, sw0], type: wire, count: 4}
  - {between: [gpu0, sw1], type: wire, count: 5}
  - {between: [gpu1, sw0], type: wire, count: 4}
  - {between: [gpu1, sw1], type: wire, count: 5}
)");
  const Platform short_form = platform_from(types + R"(
devices: {gpu: {kind: gpu, count: 2}, sw0..1: {kind: switch}}
links: [{between: [gpu, sw0..1], type: wire, count: [4, 5]}]
)");
  CHECK(wiring_of(short_form) == wiring_of(long_form));
}

TEST_CASE("hgx_h100 is the real board") {
  const Platform platform = platform_from("hgx_h100");
  REQUIRE(platform.gpus().size() == 8);
  CHECK(platform.count_of(DeviceKind::nic) == 8);
  for (const DeviceId gpu : platform.gpus()) {
    std::vector<std::size_t> split;
    for (const ChannelId out : platform.channels_from(gpu)) {
      const Channel& channel = platform.channel(out);
      if (channel.spec->type == "nvlink") split.push_back(channel.count);
      if (channel.spec->type == "pcie")
        CHECK(channel.spec->bandwidth.value() == near(16 * 32e9 / 8 * 128 / 130));
    }
    CHECK(split == std::vector<std::size_t>{4, 5, 5, 4});
  }
}

TEST_CASE("a platform with a base lists only what differs") {
  const Platform platform = platform_from(R"(
base: hgx_h100
link_types: {nvlink: {bandwidth: 50GB/s}}
devices: {gpu3: {drain_rate: 10GB/s}}
links: [{between: [gpu0, nvswitch0], type: nvlink, count: 3}]
)");
  CHECK(platform.links_at(0, "nvlink") == 17);
  CHECK(platform.links_at(1, "nvlink") == 18);
  CHECK(platform.channel(platform.channels_from(1).front()).spec->bandwidth.value() == 50e9);
  CHECK(platform.drain_of(3).has_value());
  CHECK_FALSE(platform.drain_of(2).has_value());
}

TEST_CASE("a route is shared among the switches by their links") {
  const Platform platform = platform_from("hgx_h100");
  Router router(platform);
  const Route& route =
      PathPolicy().choose(platform, router.between(0, 1), Bytes(1 << 20), SoftwareCost::paid);
  CHECK((route.latency + route.software_overhead).value() == near(0.822e-6));
  std::vector<std::int64_t> dealt;
  deal(route.paths, 1800, 0, dealt);
  CHECK(dealt == std::vector<std::int64_t>{400, 500, 500, 400});
}

}  // namespace
}  // namespace icsim::test
