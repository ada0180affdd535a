#include "survey.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

using Time = probe::Seconds;

/// GPUs whose copies take 3 us and their bytes over the rate of their links.
class FakeMachine : public probe::Machine {
 public:
  enum class Wiring { switched, mesh, bridged_pairs, no_peer_access };

  FakeMachine(int gpus, Wiring wiring) : count_(gpus), wiring_(wiring) {}

  bool has_nvml = true;
  std::size_t free_memory = std::size_t{1} << 36U;
  /// Its copies to GPU 0 take twice as long.
  int slow_gpu = -1;
  std::size_t largest_copy = 0;

  std::vector<probe::Gpu> gpus() override {
    std::vector<probe::Gpu> all;
    all.reserve(count_);
    for (int gpu = 0; gpu < count_; ++gpu)
      all.push_back({"NVIDIA H100 80GB HBM3", fmt::format("0000:{:02x}:00.0", bus_of(gpu)), 90, 132,
                     std::size_t{80} << 30U, free_memory});
    return all;
  }
  probe::PcieLink pcie_link(const std::string& /*bus_id*/) override {
    if (!has_nvml) throw probe::Unavailable("Not Supported");
    return {4, 16};
  }
  std::string pcie_path(const std::string& bus_id, const std::string& other) override {
    if (!has_nvml) throw probe::Unavailable("Not Supported");
    return gpu_at(bus_id) / 2 == gpu_at(other) / 2 ? "PIX" : "SYS";
  }
  std::optional<probe::NvLink> nvlink(const std::string& bus_id, unsigned index) override {
    if (!has_nvml) throw probe::Unavailable("Not Supported");
    const int gpu = gpu_at(bus_id);
    if (index >= 18 || wiring_ == Wiring::no_peer_access ||
        (wiring_ == Wiring::bridged_pairs && index % 6 > 3))
      return std::nullopt;
    if (wiring_ == Wiring::switched) return probe::NvLink{true, fmt::format("00000000:F{}:00.0", index % 4)};
    const int peer = wiring_ == Wiring::mesh ? (gpu + 1 + static_cast<int>(index) / 6) % count_ : gpu ^ 1;
    return probe::NvLink{false, fmt::format("00000000:{:02X}:00.0", bus_of(peer))};
  }
  bool has_peer_access(int from, int to) override { return links_between(from, to) > 0; }
  void reserve(int /*place*/, std::size_t /*size*/) override {}
  Time time_copy(probe::Copy kind, int from, int to, std::size_t size, int /*count*/) override {
    largest_copy = std::max(largest_copy, size);
    if (kind == probe::Copy::peer) REQUIRE(has_peer_access(from, to));
    const double rate = kind == probe::Copy::peer     ? links_between(from, to) * 20e9
                        : kind == probe::Copy::staged ? 15e9
                                                      : 25e9;
    return Time(3e-6 + static_cast<double>(size) / rate *
                           (kind == probe::Copy::peer && from == slow_gpu && to == 0 ? 2 : 1));
  }
  Time time_load(int /*gpu*/, int owner) override { return Time(owner == probe::host ? 1.2e-6 : 0.9e-6); }
  Time time_launch(int /*gpu*/, int /*count*/) override { return Time(3e-6); }
  Time time_memory_read(int /*gpu*/, std::size_t size, int /*count*/) override {
    return Time(3e-6 + static_cast<double>(size) / 3e12);
  }
  Time time_cache_read(int gpu, std::size_t size, int /*queries*/, int count) override {
    return time_memory_read(gpu, size, count);
  }
  Time time_product(int /*gpu*/, const probe::Product& /*product*/, int /*count*/) override {
    throw probe::Unavailable("no cuBLAS");
  }
  void release() override {}
  std::vector<std::vector<Time>> time_all_reduce(int /*gpus*/, const std::vector<std::size_t>& /*sizes*/,
                                                 int /*repeats*/) override {
    throw probe::Unavailable("no NCCL");
  }

 private:
  /// Not in CUDA's order.
  static int bus_of(int gpu) { return 0xda - 0x10 * gpu; }
  static int gpu_at(const std::string& bus_id) {
    return (0xda - std::stoi(bus_id.substr(5), nullptr, 16)) / 0x10;
  }
  int links_between(int from, int to) const {
    if (wiring_ == Wiring::bridged_pairs) return from / 2 == to / 2 ? 12 : 0;
    return wiring_ == Wiring::switched ? 18 : wiring_ == Wiring::mesh ? 6 : 0;
  }

  int count_;
  Wiring wiring_;
};
using Wiring = FakeMachine::Wiring;

json probe_and_import(FakeMachine& machine, const Workspace& space) {
  space.write("probe.json", probe::survey(machine, [](const std::string&) {}));
  space.output_of("icsim import probe.json -o node.yaml");
  return json::parse(space.read("probe.json"));
}

std::size_t points_of(const json& file, const std::string& name) {
  std::size_t points = 0;
  for (const json& test : file["tests"]) points += test["test"] == name ? test["points"].size() : 0;
  return points;
}

double fitted_value(const json& calibration, const std::string& key) {
  for (const json& value : calibration["values"]) {
    if (value["key"] == key) return value["value"];
  }
  return 0;
}

// From 1 KiB to 256 MiB.
constexpr std::size_t sweep_points = 19;

TEST_CASE("behind switches, one class of pair is swept, and calibration finds the links and the slow pair") {
  FakeMachine machine(8, Wiring::switched);
  machine.slow_gpu = 5;
  const Workspace space;
  const json file = probe_and_import(machine, space);
  CHECK(file["gpus"][3]["nvlinks"].size() == 4);
  CHECK(points_of(file, "peer_write") == 2 * sweep_points + 56);
  CHECK(points_of(file, "peer_latency") == 56);
  check_contains(space.read("node.yaml"), "[gpu, nvswitch], type: nvlink, count: [5, 5, 4, 4]");
  check_contains(space.read("node.yaml"), "16GT/s");

  const json result = space.json_of("icsim calibrate --platform node.yaml probe.json -o fitted.yaml --json");
  // The links' headers take 32 bytes of 288, and the two wires and the switch 300 ns.
  CHECK(fitted_value(result, "link_types.nvlink.bandwidth") == near(20e9 * 288 / 256, 0.01));
  CHECK(fitted_value(result, "link_types.nvlink.software_overhead") == near(0.6e-6, 0.01));
  REQUIRE(result["slow_pairs"].size() == 1);
  CHECK(result["slow_pairs"][0]["gpu"] == 5);
  CHECK(result["slow_pairs"][0]["factor"].get<double>() == near(2, 0.01));
  CHECK(result["path"]["fast"] == "nvlink");
}

TEST_CASE("a mesh and bridged pairs are matched by bus id") {
  const Workspace space;
  FakeMachine mesh(4, Wiring::mesh);
  CHECK(probe_and_import(mesh, space)["gpus"][2]["nvlinks"][2] ==
        json{{"to", "gpu"}, {"gpu", 3}, {"count", 6}});
  check_contains(space.read("node.yaml"), "[gpu0, gpu1..3], type: nvlink, count: 6");

  FakeMachine pairs(4, Wiring::bridged_pairs);
  const json file = probe_and_import(pairs, space);
  CHECK(points_of(file, "peer_write") == sweep_points + 4);
  CHECK(points_of(file, "staged") == 2 * sweep_points + 8);
  check_contains(space.read("node.yaml"), "[gpu2, gpu3], type: nvlink, count: 12");
}

TEST_CASE("with no peer access, no NVML or little memory, the probe gives what it can") {
  const Workspace space;
  FakeMachine machine(2, Wiring::no_peer_access);
  machine.has_nvml = false;
  machine.free_memory = 100 << 20;
  const json file = probe_and_import(machine, space);
  CHECK(points_of(file, "peer_write") == 0);
  CHECK(points_of(file, "staged") > 2);
  CHECK(machine.largest_copy == 16 << 20);
  for (const char* note : {"Not Supported", "little free memory", "no peer access", "no NCCL"})
    check_contains(file["notes"].dump(), note);
  check_contains(space.read("node.yaml"), "peer_access: false");

  FakeMachine none(0, Wiring::mesh);
  CHECK_THROWS_AS(probe::survey(none, [](const std::string&) {}), probe::Unavailable);
}

}  // namespace

}  // namespace icsim::test
