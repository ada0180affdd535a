#include <cstdlib>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "support/program.hpp"
#include "support/random_platform.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// Runs one scenario's text through the program, with any further arguments.
class LimitCase {
 public:
  explicit LimitCase(const std::string& yaml) { space_.write("s.yaml", yaml); }

  json result(const std::string& flags = "") const { return space_.json_of("icsim s.yaml --json " + flags); }
  json run(const std::string& flags = "") const { return result(flags)["runs"].back(); }
  double time_with(const json& set) const {
    return run("--infer-limit --set " + shell_word(set.get<std::string>()))["time_s"];
  }
  const Workspace& space() const { return space_; }

 private:
  Workspace space_;
};

std::string drawn_collective(Dice& dice) {
  const std::string op =
      dice.pick({"all_reduce", "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"});
  const int channels = dice.pick({0, 0, 0, 2, 8});
  return fmt::format(
      "workload: {{kind: collective, op: {}, size: {}{}}}\n", op,
      dice.pick({"64KiB", "1MiB", "8MiB", "64MiB", "512MiB"}),
      channels > 0 && op != "all_to_all" ? fmt::format(", algorithm: ring, channels: {}", channels) : "");
}

std::string drawn_step(Dice& dice, int gpus) {
  const bool has_experts = dice.between(0, 2) == 0;
  const std::string phase = dice.pick({"decode", "prefill", "train"});
  const int tp = has_experts ? 1 : std::min(gpus, dice.pick({2, 4, 8, 16}));
  const int hidden = dice.pick({2048, 8192});
  const int batch = gpus * dice.pick({1, 2});
  const int context = dice.pick({256, 2048});
  return fmt::format(
      "workload: {{kind: llm, phase: {}, batch: {}, context: {}, parallel: {{tp: {}, {}: {}}}, model: "
      "{{layers: 2, "
      "hidden: {}, heads: 32, head_size: 128, feed_forward: 8192, vocabulary: 32000{}}}}}\n",
      phase, batch, context, tp, has_experts ? "ep" : "dp", gpus / tp, hidden,
      has_experts ? ", experts: {count: 16, per_token: 2}" : "");
}

std::string drawn_trouble(Dice& dice, const std::string& link_type) {
  const double factor = dice.pick({0.2, 0.5, 0.8});
  switch (dice.between(0, 7)) {
    case 0:
      return fmt::format("}}\nevents: [{{gpu: gpu1, speed: {}}}]\n", factor);
    case 1:
      return fmt::format("}}\nevents: [{{device: gpu2, speed: {}}}]\n", factor);
    case 2:
      return fmt::format(", link_types: {{{}: {{buffer: {}KiB}}}}}}\n", link_type, dice.pick({2, 4}));
    case 3:
      return fmt::format(", scale: {{bandwidth: {{{}: {}}}}}}}\n", link_type, factor);
    case 4:
      return fmt::format(", scale: {{bandwidth: {{{0}: 4}}, buffer: {{{0}: 4}}}}}}\n", link_type);
    default:
      return "}\n";
  }
}

/// Draws a collective or a step on a bundled platform under a real stack, and often something wrong with it.
std::string drawn_case(unsigned seed) {
  Dice dice(seed);
  const std::string platform =
      dice.pick({"hgx_h100", "hgx_h100", "dgx_a100", "hgx_h800", "pcie_8gpu", "gb200_nvl72"});
  const int nodes = dice.pick({1, 1, 2});
  std::string yaml = fmt::format("stack: {}\nnodes: {}\n", dice.pick({"nccl", "vllm"}), nodes);
  yaml += "platform: {base: " + platform + drawn_trouble(dice, platform == "pcie_8gpu" ? "pcie" : "nvlink");
  return yaml + (dice.between(0, 1) == 0 ? drawn_collective(dice)
                                         : drawn_step(dice, nodes * (platform == "gb200_nvl72" ? 4 : 8)));
}

TEST_CASE("under the real stacks, limit.set saves at least half of what the best what-if saves" * is_long) {
  const char* asked = std::getenv("ICSIM_SEEDS");
  const unsigned seeds = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 16;
  unsigned measured = 0;
  unsigned inferred_well = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const std::string yaml = drawn_case(seed);
    INFO("seed ", seed, "\n", yaml);
    const LimitCase scenario(yaml);
    const json run = scenario.run();
    const json unmeasured = scenario.result("--what-if --infer-limit");
    const double time = run["time_s"];
    // A saving of a thousandth of the time is within the error of the shortcuts.
    const double enough = unmeasured["what_if"][0]["saved_s"].get<double>() / 2 - time * 1e-3;
    const double saved = time - scenario.time_with(run["limit"]["set"]);
    CHECK_MESSAGE(saved >= enough, run["limit"].dump(), unmeasured["what_if"][0].dump());
    if (run["limit"]["basis"] == "measured") {
      CHECK(std::abs(run["limit"]["saved_s"].get<double>() - saved) <= time * 0.01);
      ++measured;
    }
    for (const json& what_if : unmeasured["what_if"])
      inferred_well +=
          what_if["set"] == unmeasured["runs"][0]["limit"]["set"] && what_if["saved_s"] >= enough ? 1 : 0;
  }
  fmt::print("Of {} limits, {} were measured; inference alone would have done for {}.\n", seeds, measured,
             inferred_well);
}

TEST_CASE("the socket link is named, although a NIC is the root of more stalls" * is_long) {
  const LimitCase scenario(
      "platform: p.yaml\nnodes: 2\nworkload: {kind: collective, op: all_gather, size: 1GiB}");
  std::string matrix = "\tGPU0\tGPU1\tGPU2\tGPU3\tGPU4\tGPU5\tGPU6\tGPU7\tNIC0\tNIC1\n";
  const auto socket_of = [](int device) { return device < 8 ? device / 4 : device - 8; };
  for (int row = 0; row < 10; ++row) {
    matrix += row < 8 ? fmt::format("GPU{}", row) : fmt::format("NIC{}", row - 8);
    for (int column = 0; column < 10; ++column)
      matrix += row == column ? "\t X " : socket_of(row) == socket_of(column) ? "\tPIX" : "\tSYS";
    matrix += '\n';
  }
  scenario.space().write("topo.txt", matrix);
  scenario.space().output_of("icsim import topo.txt --gpu h100_pcie --nic-rate 400Gb/s -o p.yaml");
  for (const char* flags : {"", "--infer-limit"}) {
    const json limit = scenario.run(flags)["limit"];
    CHECK(limit["set"] == "platform.scale.bandwidth.socket=2");
    check_contains(limit["from"], "cpu");
  }
  check_contains(scenario.space().output_of("icsim s.yaml"), "but congestion stalls");
}

const std::string one_wire = star(3, "bandwidth: 10GB/s, latency: 450ns, payload: 1000B");

std::string sending(const std::string& keys) {
  return "workload: {kind: transfers, transfers: [{from: gpu0, to: gpu1, size: 100MB" + keys + "}]}\n";
}

TEST_CASE("each kind of limit has a --set that halves a transfer's time") {
  struct Row {
    std::string flags;
    std::string kind;
    std::string set;
  };
  const LimitCase scenario(one_wire + sending(""));
  for (const Row& row : std::vector<Row>{
           {"", "bandwidth", "platform.scale.bandwidth.wire=2"},
           {"--set platform.scale.bandwidth.wire=1.5", "bandwidth", "platform.scale.bandwidth.wire=3"},
           {"--set platform.link_types.wire.buffer=2KB", "buffer", "platform.scale.buffer.wire=2"},
           {"--set platform.devices.gpu.drain_rate=1GB/s", "bandwidth", "platform.scale.drain_rate=2"},
           {"--set workload.transfers.0.rate=1GB/s", "sender_rate", "workload.transfers.0.rate=2GB/s"},
           {"--set workload.transfers.0.size=1B", "latency", "platform.scale.alpha=0.5"},
           {"--set 'events=[{gpu: gpu2, speed: 0.1}, {device: gpu1, speed: 0.25}]'", "bandwidth",
            "events.1.speed=0.5"}}) {
    CAPTURE(row.flags);
    const json run = scenario.run(row.flags);
    CHECK(run["limit"]["kind"] == row.kind);
    CHECK(run["limit"]["set"] == row.set);
    CHECK(run["limit"]["basis"] == "measured");
    CHECK(run["limit"]["saved_s"].get<double>() == near(run["time_s"].get<double>() / 2, 0.01));
    const json inferred = scenario.run(row.flags + " --infer-limit")["limit"];
    CHECK(inferred["set"] == row.set);
    CHECK(inferred["basis"] == "inferred");
    CHECK(inferred["saved_s"].is_null());
  }
}

TEST_CASE("a link that has lost sub-links is described by those that work") {
  // One of four sub-links of 10 GB/s carries 100 MB in 10 ms, and is busy all that time.
  const LimitCase scenario(
      "platform:\n  link_types: {wire: {bandwidth: 10GB/s, latency: 450ns, payload: 1000B}}\n"
      "  devices: {gpu: {kind: gpu, count: 2}}\n"
      "  links: [{between: [gpu0, gpu1], type: wire, count: 4}]\n"
      "events: [{link: [gpu0, gpu1], state: down, count: 3}]\n" +
      sending(""));
  check_contains(scenario.run()["limit"]["text"],
                 "25.0 % of the sub-links work: 10 GB/s of payload one way, busy 100.0 %");
}

TEST_CASE("a link so slow that the data avoids it is the limit, if doubling it would bring the data back") {
  const json limit = LimitCase(
                         "platform: {base: hgx_h800, scale: {bandwidth: {nvlink: 0.2}}}\n"
                         "workload: {kind: collective, op: all_reduce, size: 64MiB}")
                         .run()["limit"];
  CHECK(limit["set"] == "platform.scale.bandwidth.nvlink=0.4");
  check_contains(limit["text"], "takes another route");
}

TEST_CASE("a pool that is too small is doubled, and not the packet that each input keeps") {
  const json limit =
      LimitCase(star(2, "bandwidth: 10GB/s, latency: 450ns, payload: 1000B", "buffer_pool: 4KB") +
                sending(""))
          .run()["limit"];
  CHECK(limit["set"] == "platform.scale.buffer_pool=2");
  // Five packets of the round trip's ten become nine.
  CHECK(limit["saved_s"].get<double>() == near(10e-3 * (10.0 / 5 - 10.0 / 9), 0.01));
}

TEST_CASE("an outage is named, and halving it saves half its length") {
  for (const char* events : {"[{at: 1ms, device: gpu1, state: down}, {at: 101ms, device: gpu1, state: up}]",
                             "[{at: 1ms, device: gpu1, state: up, outage: 100ms}]"}) {
    const LimitCase scenario(one_wire + sending("") + "events: " + events);
    CHECK(scenario.run("--infer-limit")["limit"]["kind"] == "outage");
    CHECK(scenario.run()["limit"]["saved_s"].get<double>() == near(50e-3, 1e-3));
  }
}

TEST_CASE("a time that the scenario states has no --set, and the next resource has") {
  const json limit = LimitCase(one_wire + sending(", at: 1s")).run()["limit"];
  CHECK(limit["kind"] == "start_time");
  CHECK(limit["set"].is_null());
  CHECK(limit["next"]["set"] == "platform.scale.bandwidth.wire=2");
  CHECK(limit["next"]["saved_s"].get<double>() == near(5e-3, 1e-3));
  const json given =
      LimitCase(one_wire + "workload: {kind: compute, gpus: [gpu0], time: 1ms}").run()["limit"];
  CHECK(given["kind"] == "given_time");
  CHECK(given["set"].is_null());
  CHECK_FALSE(given.contains("next"));
}

TEST_CASE("a link type with a dot in its name still gets a --set that works") {
  const LimitCase scenario(
      "platform: {link_types: {v1.5: {bandwidth: 10GB/s}}, devices: {gpu: {kind: gpu, count: 2}},\n"
      "           links: [{between: [gpu0, gpu1], type: v1.5}]}\n" +
      sending(""));
  CHECK(scenario.time_with(scenario.run()["limit"]["set"]) == near(5e-3, 1e-3));
}

TEST_CASE("a slow GPU is named, and its relief gives the healthy step") {
  const LimitCase scenario(project_file("scenarios/hgx_h100_tp8_prefill.yaml"));
  const double healthy = scenario.run("--infer-limit")["time_s"];
  const std::string slow = "--set 'events=[{gpu: gpu3, speed: 0.5}]'";
  const json run = scenario.run(slow);
  CHECK(run["limit"]["kind"] == "straggler");
  CHECK(run["limit"]["device"] == "gpu3");
  CHECK(run["limit"]["saved_s"].get<double>() == near(run["time_s"].get<double>() - healthy, 1e-3));
  CHECK(scenario.run(slow + " --infer-limit")["limit"]["set"] == "events.0.speed=1");
  const std::string summary = scenario.space().output_of("icsim s.yaml " + slow);
  check_contains(summary, "The straggler gpu3");
  check_contains(summary, "--set events.0.speed=1 saves");
}

TEST_CASE("a much faster link runs into NCCL's channels, which scale.channels speeds up") {
  const LimitCase scenario(
      "platform: {base: hgx_h100, scale: {bandwidth: {nvlink: 32}, buffer: {nvlink: 32}}}\n"
      "workload: {kind: collective, op: all_reduce, size: 1GiB, algorithm: ring, protocol: Simple, channels: "
      "2}");
  const json run = scenario.run();
  CHECK(run["limit"]["kind"] == "channels");
  CHECK(run["limit"]["set"] == "platform.scale.channels=2");
  check_contains(run["limit"]["text"], "today's software");
  CHECK(scenario.time_with(run["limit"]["set"]) == near(run["time_s"].get<double>() / 2, 0.1));
  CHECK(scenario.result("--what-if")["what_if"][0]["set"] == "platform.scale.channels=2");
  const json ideal = scenario.result(
      "--what-if --set stack=ideal --set 'workload={kind: collective, op: all_reduce, size: 1MB}' --set "
      "platform.scale.channels=2");
  CHECK(ideal["what_if"].dump().find("channels") == std::string::npos);
  check_contains(ideal["runs"][0]["warnings"].dump(), "'scale.channels' has no effect");
}

TEST_CASE("scale.kernels and scale.memory multiply what they name") {
  const auto read = [](const std::string& scale) {
    return platform_from("{base: hgx_h100, scale: " + scale + "}");
  };
  const Platform plain = read("{alpha: 1}");
  const Platform scaled = read("{kernels: 0.5, memory: 2}");
  CHECK(scaled.software().costs.gemm.kernel == plain.software().costs.gemm.kernel / 2);
  CHECK(scaled.device(0).memory == plain.device(0).memory.value() * 2);
}

TEST_CASE("sweeps and served requests infer their limits, and pay for no trials") {
  const Workspace space;
  for (const char* command : {"icsim sweep buffer_vs_bdp --json", "icsim instances_deadline --json"}) {
    const json limit = space.json_of(command)["runs"][0]["limit"];
    CHECK(limit["basis"] == "inferred");
    check_contains(limit["set"], "platform.scale.");
    check_contains(limit["relief"], "not measured");
  }
}

TEST_CASE("a run that took much work gets no trials" * is_long) {
  // Every one of five million packets takes an event.
  const json run = LimitCase(one_wire + sending("")).run("--exact --set workload.transfers.0.size=2.5GB");
  CHECK(run["limit"]["set"] == "platform.scale.bandwidth.wire=2");
  CHECK(run["limit"]["basis"] == "inferred");
}

TEST_CASE("a run that takes longer than the program's start gets no trials if its limit is plain") {
  for (const auto& [gpus, basis] : {std::pair{8U, "measured"}, {2048U, "inferred"}}) {
    const json limit = LimitCase(star(gpus, "bandwidth: 10GB/s, latency: 450ns") +
                                 "stack: ideal\nworkload: {kind: collective, op: all_reduce, size: 8GiB}")
                           .run()["limit"];
    CHECK(limit["set"] == "platform.scale.bandwidth.wire=2");
    CHECK(limit["basis"] == basis);
  }
}

TEST_CASE("a fast link that merely feeds a slower one is no congestion, but two that compete for it are" *
          is_long) {
  const std::string first = "{from: gpu0, to: gpu8, size: 20MB}";
  const LimitCase scenario("platform: hgx_h100\nnodes: 3\nworkload: {kind: transfers, transfers: [" + first +
                           "]}");
  for (const char* flags : {"", "--exact"}) {
    const json run = scenario.run(flags);
    check_contains(run["buffers"], "only keeps pace with nic0 -> leaf0");
    CHECK(run["links"][0]["stall_roots"][0]["only_feeds"] == true);
    CHECK(run["limit"]["set"] == "platform.scale.bandwidth.network=2");
    const std::string summary = scenario.space().output_of(std::string("icsim s.yaml ") + flags);
    for (const char* word : {"ongestion", "backpressure", "First stalls"})
      CHECK(summary.find(word) == std::string::npos);
    check_contains(
        scenario.run(fmt::format("{} --set 'workload.transfers=[{}, {{from: gpu16, to: gpu8, size: 20MB}}]'",
                                 flags, first))["buffers"],
        "congestion");
  }
}

TEST_CASE("striped links that feed a slow receiver are no congestion") {
  const json run =
      LimitCase("platform: {base: hgx_h100, devices: {gpu1: {drain_rate: 100GB/s}}}\n" + sending("")).run();
  check_contains(run["buffers"], "only keeps pace with the drain of gpu1");
}

TEST_CASE("time that a chain stalls is not put down to NCCL's channels" * is_long) {
  const LimitCase tree(R"(
platform: {base: hgx_h100, link_types: {network: {buffer: 9KiB, assumed: []}}}
nodes: 4
workload: {kind: collective, op: all_reduce, algorithm: tree, size: 64MiB}
)");
  const json run = tree.run("--infer-limit");
  CHECK(run["limit"]["set"] == "platform.scale.buffer.network=2");
  CHECK(tree.time_with(run["limit"]["set"]) < tree.time_with("platform.scale.channels=2"));
  // The note on assumptions is about the link that is named, and nothing of that is assumed.
  CHECK(run["buffers"].dump().find("assumed") == std::string::npos);
}

TEST_CASE("a slowed link is not given at its healthy rate") {
  const LimitCase sends(R"(
platform: hgx_h100
events: [{link: [gpu0, nvswitch1], speed: 0.1}]
workload: {kind: collective, op: all_to_all, size: 256MiB}
)");
  check_contains(sends.run("--infer-limit")["limit"]["text"], "it runs at 10.0 % of its rate");
}

}  // namespace
}  // namespace icsim::test
