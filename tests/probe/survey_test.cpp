#include "survey.hpp"

#include <algorithm>
#include <thread>
#include <utility>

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
  /// Its copies to GPU 0 arrive wrong, or take this long whatever their size.
  int corrupt_gpu = -1;
  Time hang{0};
  std::optional<probe::AllReduce> all_reduce;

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
  std::vector<probe::NvLink> nvlinks(const std::string& bus_id) override {
    if (!has_nvml) throw probe::Unavailable("Not Supported");
    std::vector<probe::NvLink> links;
    for (unsigned index = 0; index < 18; ++index) {
      if (const std::optional<probe::NvLink> link = nvlink(bus_id, index)) links.push_back(*link);
    }
    return links;
  }
  std::optional<probe::NvLink> nvlink(const std::string& bus_id, unsigned index) const {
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
  std::optional<int> reserve_host(int gpu, std::size_t /*size*/) override { return gpu / 4; }
  Time time_copy(probe::Copy kind, int from, int to, std::size_t size, int /*count*/) override {
    largest_copy = std::max(largest_copy, size);
    if (kind == probe::Copy::peer && from == corrupt_gpu && to == 0)
      throw probe::Fault("the copied bytes were wrong");
    if (kind == probe::Copy::peer) std::this_thread::sleep_for(std::exchange(hang, Time(0)));
    if (kind == probe::Copy::peer) REQUIRE(has_peer_access(from, to));
    const double rate = kind == probe::Copy::peer     ? links_between(from, to) * 20e9
                        : kind == probe::Copy::staged ? 15e9
                                                      : 25e9;
    return Time(3e-6 + static_cast<double>(size) / rate *
                           (kind == probe::Copy::peer && from == slow_gpu && to == 0 ? 2 : 1));
  }
  Time time_load(int /*gpu*/, int owner) override { return Time(owner == probe::host ? 1.2e-6 : 0.9e-6); }
  /// Reads of peers reach 80 % of the copies' rate, and those of the host 90 %.
  Time time_window(int gpu, int owner, std::size_t window) override {
    const double rate = owner == probe::host ? 22.5e9 : links_between(gpu, owner) * 16e9;
    return std::max(time_load(gpu, owner), Time(static_cast<double>(window) / rate));
  }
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
  void release() override { is_released_ = true; }
  probe::AllReduce time_all_reduce(const std::vector<int>& /*gpus*/,
                                   const std::vector<std::size_t>& /*sizes*/, int /*repeats*/) override {
    CHECK(is_released_);
    if (!all_reduce) throw probe::Unavailable("no NCCL");
    return *all_reduce;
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
  bool is_released_ = false;
};
using Wiring = FakeMachine::Wiring;

probe::Outlet outlet_to(const Workspace& space) {
  return {[](const std::string&) {}, [&](const std::string& file) { space.write("probe.json", file); },
          [] {}};
}

json probe_and_import(FakeMachine& machine, const Workspace& space) {
  probe::survey(machine, outlet_to(space));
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

TEST_CASE("behind switches, one class of pair is swept, and calibration finds the links and the slow pair" *
          is_long) {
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
  CHECK(file["gpus"][5]["numa_node"] == 1);
  // The host's sweep comes first, and then one for each class of pair.
  REQUIRE(result["windows"].size() == 3);
  CHECK(result["windows"][1]["round_trip_s"] == near(0.9e-6, 0.001));
  CHECK(result["windows"][1]["bdp_bytes"] == near(0.9e-6 * 18 * 16e9, 0.001));
  for (const json& window : result["windows"]) CHECK(window["median_error"] < 0.02);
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

TEST_CASE("wrong bytes and failed ranks reach validate, which calls the machine sick") {
  const Workspace space;
  FakeMachine machine(4, Wiring::mesh);
  machine.corrupt_gpu = 2;
  machine.all_reduce = {{}, {"the rank on GPU 3 hung"}};
  CHECK(probe_and_import(machine, space)["faults"] ==
        json{"peer_write from GPU 2 to GPU 0: the copied bytes were wrong",
             "all_reduce: the rank on GPU 3 hung"});
  const json curves = space.json_of("icsim validate --platform node.yaml probe.json --json")["curves"];
  CHECK(std::ranges::count(curves, "sick",
                           [](const json& curve) { return curve["verdict"].get<std::string>(); }) == 2);
  space.output_of("icsim calibrate --platform node.yaml probe.json -o fitted.yaml");
  check_contains(space.read("fitted.yaml"), "calibrated: false");
}

TEST_CASE("when a test hangs, the watchdog leaves a file with all before it") {
  const Workspace space;
  FakeMachine machine(2, Wiring::switched);
  machine.hang = Time(1.5);
  probe::Outlet outlet = outlet_to(space);
  outlet.patience = Time(0.5);
  outlet.give_up = [&] { space.write("left.json", space.read("probe.json")); };
  probe::survey(machine, outlet);
  const json left = json::parse(space.read("left.json"));
  CHECK(left["complete"] == false);
  CHECK(points_of(left, "host_latency") == 2);
  check_contains(left["faults"].at(0), "peer_write from GPU 0 to GPU 1: it hung");
}

TEST_CASE("a driver that cannot say is not taken for a machine without NVLink") {
  const Workspace space;
  FakeMachine machine(8, Wiring::switched);
  machine.has_nvml = false;
  CHECK_FALSE(probe_and_import(machine, space)["gpus"][0].contains("nvlinks"));
  CHECK(space.json_of("icsim platform node.yaml --json")["nvlinks_per_gpu"] == 18);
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
  CHECK_THROWS_AS(probe::survey(none, outlet_to(space)), probe::Unavailable);
}

}  // namespace

}  // namespace icsim::test
