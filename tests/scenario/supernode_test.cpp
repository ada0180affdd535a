#include <fmt/format.h>

#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

Simulated bundled(const std::string& name, const Overrides& overrides = {}) {
  return simulate(project_file("scenarios/" + name + ".yaml"), overrides);
}

TEST_CASE("OCS-1 and OCS-2: a rewiring and its break-even") {
  const RewiringResult quick = bundled("optical_rewiring").rewiring.value();
  CHECK(quick.before.value() == near(293.601e-6, 1e-3));
  CHECK(quick.after.value() == near(97.8671e-6, 1e-3));
  CHECK(quick.break_even() == 6);
  const Simulated slow = bundled("optical_rewiring", {"events.8.outage=100ms", "fidelity=analytic"});
  CHECK(slow.rewiring.value().break_even() == 511);
  CHECK(slow.seconds() == near(0.1 + 10 * 97.8671e-6));
}

TEST_CASE("a change during an outage neither ends it nor is undone by it") {
  const std::string events =
      "events=[{link: [chip, chip], state: up, outage: 1ms}, {at: 1us, link: [chip, chip], speed: 0.5}]";
  CHECK(bundled("optical_rewiring", {events}).seconds() == near(1e-3 + 20 * 97.8671e-6, 1e-3));
}

TEST_CASE("PWR-1 and PWR-2: GPUs within a power budget") {
  const auto within = [](const std::string& keys) {
    return Workspace().json_of("icsim platform hgx_h100 --json --set power." + keys)["within_budget"];
  };
  CHECK(within("budget=120kW")["gpus"] == 88);
  CHECK(within("budget=120kW")["power_w"] == 112'200);
  CHECK(within("budget=40kW")["gpus"] == 24);
  CHECK(within("budget=40kW")["power_w"] == 30'600);
  CHECK(within("budget=40kW --set power.overhead=10kW")["gpus"] == 16);
}

TEST_CASE("CONN-1 to CONN-5: connection state and set-up" * is_long) {
  const auto state = [](const char* kind, int nodes, int endpoints = 8) {
    const Workspace space;
    space.write("p.yaml", fmt::format("{{link_types: {{w: {{bandwidth: 1GB/s}}}}, devices: {{gpu0: {{kind: "
                                      "gpu}}}}, cluster: {{network: {{topology: fat_tree, type: w}}}}, "
                                      "connections: {{kind: {}, endpoints: {}}}}}",
                                      kind, endpoints));
    return space.json_of(fmt::format("icsim platform p.yaml --json --nodes {}", nodes))["connections"];
  };
  CHECK(state("queue_pairs", 8)["most_nodes"] == 8);
  CHECK(state("queue_pairs", 8)["state_bytes"] == 229'632);
  CHECK(state("queue_pairs", 9)["state_bytes"] == 262'400);
  CHECK(state("unified_bus", 192)["most_nodes"] == 4674);
  CHECK(state("queue_pairs", 192)["state_bytes"] == 6'258'944);
  CHECK(state("unified_bus", 192)["state_bytes"] == 11'112);
  CHECK(state("queue_pairs", 2, 1024)["serial_setup_s"].get<double>() == near(545.260));
  CHECK(state("queue_pairs", 2, 1024)["parallel_setup_s"].get<double>() == near(17.0394));
  CHECK(state("unified_bus", 1025, 1024)["serial_setup_s"].get<double>() == near(0.52224));
  CHECK(state("unified_bus", 1025, 1024)["parallel_setup_s"].get<double>() == near(0.01632));
  check_contains(bundled("connection_state").warnings.at(0), "outgrows the NICs' cache");
  CHECK(bundled("connection_state", {"nodes=8"}).warnings.empty());
}

TEST_CASE("INIT-1 and READ-1 to READ-4: who starts a read, and over which bus") {
  const auto read = [](const std::string& initiator, Overrides more = {}) {
    more.push_back("platform.devices.nic.initiator=" + initiator);
    return bundled("remote_read", more).seconds();
  };
  const Overrides even{"platform.devices.nic.doorbell=250ns"};
  CHECK(read("cpu_proxy", even) - read("nic") == near(3 * 250e-9));
  CHECK(read("gpu", even) - read("nic") == near(2 * 250e-9));
  CHECK(read("cpu_proxy") == near(2221.80e-9, 1e-3));
  CHECK(read("nic") == near(1571.80e-9, 1e-3));
  // On the chip's own bus, the holder's access is one crossing there and back.
  const auto on_chip = [&](const std::string& nic, const std::string& software) {
    return read("nic", {"platform.link_types.near_bus.latency=30ns",
                        "platform.link_types.far_bus.latency=15ns", "platform.devices.nic.latency=" + nic,
                        "platform.link_types.wire.software_overhead=" + software});
  };
  CHECK(on_chip("77.64ns", "57.5ns") == near(745.559e-9, 1e-3));
  CHECK(on_chip("24.845ns", "0ns") == near(419.379e-9, 1e-3));
}

TEST_CASE("POOL-1 to POOL-6: a window of reads, and when a copy pays") {
  const auto with_window = [](int window) {
    return bundled("memory_pool", {fmt::format("workload.transfers.0.reads.window={}", window)}).seconds();
  };
  CHECK(with_window(128) == near(4.58984, 1e-3));
  CHECK(with_window(4096) == near(0.4, 1e-3));
  CHECK(with_window(1469) == near(0.4, 1e-3));
  CHECK(with_window(1460) > 0.402);

  const auto time_of = [](const std::string& transfers) {
    return bundled("memory_pool",
                   {"platform.link_types.fabric.latency=2.5us", "workload.transfers=[" + transfers + "]"})
        .seconds();
  };
  const auto read = [](const char* from, const char* size, const char* more = "") {
    return fmt::format("{{from: {}, to: gpu0, size: {}, reads: {{size: 256B}}, {}}},", from, size, more);
  };
  CHECK(time_of(read("pool", "20GB", "repeats: 10")) == near(4, 1e-3));
  CHECK(time_of(read("pool", "20GB") + read("hbm", "20GB", "repeats: 10, follows: true")) ==
        near(0.459701, 1e-3));
  const double remote = time_of(read("pool", "144MiB"));
  const double local = time_of(read("hbm", "144MiB"));
  // The reference gives the copy a fixed cost of 10 us; here it has 5.5.
  const double copy = time_of(read("pool", "144MiB") + "{from: gpu0, to: hbm, size: 144MiB, follows: true}");
  CHECK(remote == near(3.02490e-3, 1e-4));
  CHECK(local == near(0.0460731e-3, 1e-3));
  CHECK(copy + 4.5e-6 == near(3.07497e-3, 1e-4));
  CHECK(std::ceil(copy / (remote - local)) == 2);
  CHECK(std::ceil(copy / (remote - local) / 0.1) == 11);
}

TEST_CASE("MOE-1 to MOE-7: the size of a domain" * is_long) {
  struct Case {
    std::size_t gpus;
    std::size_t domain;
    const char* batch;
    const char* tables;
    std::size_t requests;
    double milliseconds;
  };
  for (const Case& row : {Case{8, 8, "max", "gpu", 37, 14.0603}, Case{64, 64, "max", "gpu", 335, 17.2506},
                          Case{256, 256, "max", "gpu", 367, 18.9390}, Case{64, 8, "max", "gpu", 335, 42.7974},
                          Case{8, 8, "max", "host", 178, 17.4780}, Case{8, 8, "1", "gpu", 37, 2.76475},
                          Case{64, 64, "1", "gpu", 335, 2.76595}}) {
    const Simulated run =
        bundled("nvlink_domain", {fmt::format("nodes={}", row.gpus / 8),
                                  fmt::format("platform.cluster.domain.nodes={}", row.domain / 8),
                                  fmt::format("workload={{parallel: {{ep: {}}}, batch: {}, tables: {}}}",
                                              row.gpus, row.batch, row.tables)});
    CHECK(run.step.value().facts.largest_batch == row.requests * row.gpus);
    CHECK(run.seconds() == near(row.milliseconds / 1e3, 0.05));
  }
}

TEST_CASE("ENG-1 and ENG-2: a token's rows are fetched behind a layer") {
  const Simulated run = bundled("table_prefetch");
  CHECK(run.link("pcie_switch0 -> gpu0").payload == Bytes(12'672));
  CHECK(run.excerpt_end.value() == near(69.1189e-6, 0.01));
  CHECK(run.seconds() == near(bundled("table_prefetch", {"workload.tables=gpu"}).seconds()));
  CHECK(bundled("table_prefetch", {"workload.overlap=false"}).seconds() > run.seconds() + 1e-6);
}

TEST_CASE("ROM-1, ROM-2, SRAM-1 and SRAM-2: separate memories for weights and KV cache") {
  const Simulated rom = bundled("rom_weights");
  CHECK(rom.seconds() == near(245.710e-6, 1e-4));
  CHECK(rom.step.value().communication / rom.time == near(0.647383, 1e-4));
  // The window is a layer, which here lacks its fortieth of the fixed cost. A round trip of 7.52 us does not
  // fit it.
  const double window = 6.14275e-6 - 10.0517e-6 / 40;
  CHECK(rom.excerpt_end.value() == near(window, 1e-4));
  CHECK(bundled("rom_weights", {"platform.link_types.pcie.latency=3.76us"}).seconds() - rom.seconds() ==
        near(7.52e-6 + 12'672 / 64e9 - window, 0.01));

  const std::string sram =
      "platform.devices.wafer={kv_memory: 180703360, kv_memory_bandwidth: 4.965TB/s, flops_16bit: "
      "6776TFLOP/s}";
  CHECK(bundled("rom_weights", {sram}).seconds() == near(245.710e-6, 1e-4));
  CHECK(bundled("rom_weights", {"platform.devices.wafer.kv_memory_bandwidth=0.1TB/s"})
            .step.value()
            .compute[0]
            .value() == near(467.63136e-6));
  CHECK(bundled("rom_weights", {"workload.parallel.ep=1", "platform.devices.wafer.kv_memory=1741.5GB"})
            .step.value()
            .facts.largest_batch == 9637);
  CHECK(bundled("rom_weights", {"workload.parallel.ep=1", sram}).step.value().facts.largest_batch == 1);
}

}  // namespace

}  // namespace icsim::test
