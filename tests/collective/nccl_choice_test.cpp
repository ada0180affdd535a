#include <fmt/core.h>

#include "support/simulate.hpp"

// What NCCL sees when it chooses: the ranks' places, the path, and the faults that are there from the start.
namespace icsim::test {
namespace {

Simulated run_on(const std::string& platform, std::size_t nodes, const std::string& keys,
                 const std::string& more = "") {
  return simulate(fmt::format("platform: {}\nnodes: {}\nworkload: {{kind: collective, {}}}\n{}\n", platform,
                              nodes, keys, more));
}

const std::string analytic = "fidelity: analytic";

TEST_CASE("with one rank in each node, all-gather and reduce-scatter take PAT") {
  for (const std::string op : {"all_gather", "reduce_scatter"}) {
    const std::string keys = fmt::format("op: {}, ranks: 64, size: 1MiB", op);
    const Simulated run = run_on("hgx_h100", 64, keys, analytic);
    CHECK(run.collective.value().algorithm == "pat");
    // NCCL's own estimate is 240 us.
    CHECK(run.seconds() == near(240e-6, 0.25));
    CHECK(sent_by_gpus(run) == 63 << 20);
    CHECK(run_on("hgx_h100", 32, keys, analytic).collective.value().algorithm == "ring");
  }
}

TEST_CASE("NVLS gathers for 32 ranks at most, and reduces for any number") {
  CHECK(run_on("gb200_nvl72", 18, "op: all_gather, size: 2MiB", analytic).collective.value().algorithm ==
        "ring");
  CHECK(run_on("gb200_nvl72", 8, "op: all_gather, size: 2MiB", analytic).collective.value().algorithm ==
        "nvls");
  CHECK(run_on("gb200_nvl72", 18, "op: all_reduce, size: 1GiB", analytic).collective.value().algorithm ==
        "nvls");
}

TEST_CASE("a larger NVLink domain is not much slower than racks over the network" * is_long) {
  for (const std::size_t nodes : {36, 144}) {
    const std::string keys = "op: all_reduce, size: 256MiB";
    const std::string one_domain =
        fmt::format("{{base: gb200_nvl72, cluster: {{domain: {{nodes: {}, taper: 1}}}}}}", nodes);
    CHECK(run_on(one_domain, nodes, keys, analytic).seconds() <
          1.3 * run_on("gb200_nvl72", nodes, keys, analytic).seconds());
  }
}

TEST_CASE("a path over PCIe, or dead switches, leave a ring over PCIe") {
  const std::string keys = "op: all_reduce, size: 256MiB";
  const Simulated asked = run_on("hgx_h100", 1, keys, "path: pcie");
  CHECK(asked.collective.value().algorithm == "ring");
  // A PCIe switch's uplink carries the ring both ways, at 60.8 GB/s in all.
  CHECK(asked.seconds() == near(2 * 1.75 * (256 << 20) / 60.8e9, 0.05));
  CHECK(run_on("hgx_h100", 1, keys, "events: [{device: nvswitch, state: down}]").seconds() ==
        near(asked.seconds(), 0.01));
}

TEST_CASE("NVLS is no faster for losing one more link") {
  double before = 0;
  for (int down = 1; down <= 5; ++down) {
    const double time =
        run_on("hgx_h100", 1, "op: all_reduce, size: 256MiB",
               fmt::format("events: [{{link: [gpu0, nvswitch1], state: down, count: {}}}]", down))
            .seconds();
    CHECK(time >= before * 0.999);
    before = time;
  }
}

TEST_CASE("NVLS gives way to a ring where few switches still reach every GPU") {
  const Simulated run = run_on("hgx_h100", 1, "op: all_reduce, size: 256MiB", R"(events:
- {link: [gpu0, nvswitch0], state: down}
- {link: [gpu1, nvswitch1], state: down}
- {link: [gpu2, nvswitch2], state: down})");
  CHECK(run.collective.value().algorithm == "ring");
}

TEST_CASE("the choice sees a fault in any node") {
  const auto with_fault = [](const std::string& link) {
    return run_on("dgx_a100", 2, "op: all_reduce, size: 256MiB",
                  fmt::format("{}\nevents: [{{link: [{}], state: down}}]", analytic, link))
        .collective.value();
  };
  const auto first = with_fault("gpu0, nvswitch0..3");
  const auto second = with_fault("gpu8, nvswitch6..9");
  CHECK(first.channels !=
        run_on("dgx_a100", 2, "op: all_reduce, size: 256MiB", analytic).collective.value().channels);
  CHECK(second.channels == first.channels);
  CHECK(second.algorithm == first.algorithm);
}

TEST_CASE("between two ranks PAT is a ring, and takes as long") {
  const std::string keys = "op: all_gather, ranks: 2, size: 256MiB, protocol: Simple, algorithm: ";
  CHECK(run_on("hgx_h100", 1, keys + "pat").seconds() ==
        near(run_on("hgx_h100", 1, keys + "ring").seconds(), 0.05));
}

TEST_CASE("rings between meshes spread over the NVLinks") {
  // One ring would be held to a single NVLink's 22.2 GB/s, and the four NICs carry 49.7 GB/s.
  const Simulated run = run_on("dgx1_v100", 2, "op: all_reduce, size: 1GiB, algorithm: ring");
  CHECK(2 * 15.0 / 16 * (1 << 30) / run.seconds() == near(49.7e9, 0.15));
}

TEST_CASE("a ring over PCIe takes as long however the GPUs are numbered") {
  const auto time = [](const std::string& first_socket, const std::string& second_socket) {
    std::string links;
    for (const char gpu : first_socket) links += fmt::format("{{between: [gpu{}, cpu0], type: pcie}}, ", gpu);
    for (const char gpu : second_socket)
      links += fmt::format("{{between: [gpu{}, cpu1], type: pcie}}, ", gpu);
    return simulate(fmt::format(R"(
platform:
  link_types: {{pcie: {{bandwidth: 25GB/s, latency: 200ns}}, socket: {{bandwidth: 25GB/s, latency: 200ns}}}}
  devices: {{gpu: {{kind: gpu, count: 6}}, cpu: {{kind: cpu, count: 2}}}}
  links: [{}{{between: [cpu0, cpu1], type: socket}}]
workload: {{kind: collective, op: all_reduce, size: 64MiB}}
)",
                                links))
        .seconds();
  };
  CHECK(time("024", "135") == near(time("012", "345"), 0.01));
}

}  // namespace
}  // namespace icsim::test
