#include <fmt/format.h>

#include "support/simulate.hpp"

// The numbered cases are the reference cases for Ethernet that docs/ethernet.md lists.
namespace icsim::test {
namespace {

const RunOptions exactly{.exact = true};

/// The last GPU gets `size` from each of the others.
std::string incast(int senders, const std::string& size) {
  std::string transfers;
  for (int i = 0; i < senders; ++i)
    transfers += fmt::format("{{from: gpu{}, to: gpu{}, size: {}}},", i, senders, size);
  return fmt::format("workload: {{kind: transfers, transfers: [{}]}}\n", transfers);
}

const std::string roce_400 = "bandwidth: 400Gb/s, payload: 4096B, header: 82B, flow_control: pfc";

TEST_CASE("case 1: RoCE's framing leaves 392.15 Gb/s of 400 at a payload of 4,096 B, and 370.34 at 1,024") {
  for (const auto& [payload, goodput] : {std::pair("4096B", 392.15), std::pair("1024B", 370.34)}) {
    for (const std::string& fidelity : all_fidelities) {
      const Simulated run = simulate(
          "platform: {link_types: {wire: {bandwidth: 400Gb/s}}, devices: {gpu0: {kind: gpu}},\n"
          "           cluster: {nodes: 2, network: {topology: fat_tree, type: wire, preset: roce}}}\n" +
              incast(1, "1GB"),
          {fidelity, fmt::format("platform.link_types.wire.payload={}", payload)});
      CHECK(8 / run.seconds() == near(goodput, 2e-4));
      CHECK(run.split[Activity::stall] == Seconds());
    }
  }
}

TEST_CASE("case 2: 100 m at 400 Gb/s need 116,781 B of headroom, and 100,000 B overflow") {
  // The receiver has all but stopped.
  const auto with_headroom = [](int headroom) {
    return fmt::format(
        "platform:\n  link_types: {{wire: {{{}, length: 100m, buffer: {}, pfc: {{xoff: 50000, xon: 40000, "
        "response: 57920}}}}}}\n"
        "  devices: {{gpu0: {{kind: gpu}}, gpu1: {{kind: gpu, drain_rate: 10MB/s}}}}\n"
        "  links: [{{between: [gpu0, gpu1], type: wire}}]\n{}",
        roce_400, 50'000 + headroom, incast(1, "2MB"));
  };
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(with_headroom(116'781), {}, {.exact = exact});
    CHECK(run.seconds() == near(0.2, 0.01));
    CHECK(run.warnings.empty());
    // The cable and the response let 108,425 B follow the packet that crossed xoff. Only whole packets do.
    if (exact)
      CHECK(run.link("gpu0 -> gpu1").peak_buffered.real() == near(50'000 + 108'425, 2 * 4178 / 158e3));
    const std::string message =
        error_of([&] { simulate(with_headroom(100'000), {}, {.exact = exact}); }, ExitStatus::cannot_finish);
    for (const char* part : {"gpu0 -> gpu1", "100,000 B of headroom", "needs 116,781 B"})
      check_contains(message, part);
  }
  check_contains(simulate(with_headroom(100'000), {"fidelity=analytic"}).warnings.at(0), "needs 116,781 B");
}

TEST_CASE("case 3: N held-up inputs each take alpha B / (1 + N alpha) of a shared buffer") {
  for (const auto& [senders, alpha] : {std::pair(8, 0.125), std::pair(2, 1.0), std::pair(4, 0.5)}) {
    for (const char* flow_control : {"pfc", "credit"}) {
      const Simulated run =
          simulate(star(senders + 1,
                        fmt::format("bandwidth: 100Gb/s, payload: 1000B, latency: 50ns, flow_control: {}",
                                    flow_control),
                        fmt::format("buffer_pool: 8MB, dynamic_threshold: {}", alpha)) +
                       incast(senders, "8MB"),
                   {}, exactly);
      CHECK(run.link("gpu0 -> sw").peak_buffered.real() == near(alpha * 8e6 / (1 + senders * alpha), 0.02));
      CHECK(run.seconds() == near(senders * 8e6 / 12.5e9, 0.001));
    }
  }
}

TEST_CASE("case 6: a pause holds a victim to C / (N + 1), and its root is the congested port") {
  // a and v share a trunk. a and the N = 3 senders beyond it send to x, and v sends to y, which is idle.
  const std::string scenario = fmt::format(R"(
platform:
  link_types: {{wire: {{{}, latency: 200ns, pfc: {{xoff: 100KB, response: 20KB}}}}}}
  devices: {{a: {{kind: gpu}}, v: {{kind: gpu}}, local: {{kind: gpu, count: 3}}, x: {{kind: gpu}}, y: {{kind: gpu}},
            near: {{kind: switch}}, far: {{kind: switch}}}}
  links: [{{between: [[a, v], near], type: wire}}, {{between: [near, far], type: wire}}, {{between: [[local, x, y], far], type: wire}}]
workload:
  kind: transfers
  transfers: [{{from: v, to: y, size: 100MB}}, {{from: a, to: x, size: 120MB}}, {{from: local0, to: x, size: 120MB}},
              {{from: local1, to: x, size: 120MB}}, {{from: local2, to: x, size: 120MB}}]
)",
                                           roce_400);
  const double goodput = 50e9 * 4096 / 4178;
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(scenario, {}, {.exact = exact});
    CHECK(100e6 / run.finish(0) == near(goodput / 4, 0.01));
    CHECK(run.platform->channel_name(run.link("v -> near").causes.at(0).root) == "far -> x");
    CHECK(run.platform->channel_name(run.victims.at(0).root) == "far -> x");
  }
  CHECK(100e6 / simulate(scenario, {"fidelity=flow"}).finish(0) >= goodput / 2);
}

TEST_CASE("an incast under PFC ends when htsim's does, with its pauses rooted at the receiver") {
  // htsim ends this at 2,449 µs, and its first flow at 485 µs, because PFC is unfair.
  const std::string scenario = R"(
platform:
  link_types: {wire: {bandwidth: 100Gb/s, payload: 4096B, header: 64B, latency: 1us, flow_control: pfc, pfc: {xoff: 61440, xon: 49152}}}
  devices: {gpu0: {kind: gpu}}
  cluster: {nodes: 16, network: {topology: fat_tree, type: wire, ports: 4, switch: {multipath: hash}}}
)" + incast(15, "2MB");
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(scenario, {}, {.exact = exact});
    CHECK(run.seconds() == near(2449e-6, 0.02));
    CHECK(run.finish(14) == near(485e-6, 0.1));
    CHECK(run.platform->channel_name(run.stalls.at(0).root) == "leaf7 -> gpu15");
    CHECK(run.platform->channel_name(run.link("gpu0 -> leaf0").causes.at(0).root) == "leaf7 -> gpu15");
  }
}

TEST_CASE(
    "case 9: over 80 km, PFC needs about one and a half BDPs for a 2-to-1 incast, and credits at most one" *
    is_long) {
  // Bifrost measured nearly the full rate with 15.5 MB a port under PFC, of which over 6 MB below xoff, and
  // with 9.72 MB under a scheme like credits. Those are 1.63 and 1.02 times its BDP of 9.5 MB.
  const auto share_of_rate = [](const std::string& keys) {
    const std::string scenario =
        star(3, "bandwidth: 100Gb/s, payload: 4096B, length: 80km, " + keys) + incast(2, "1GB");
    return 0.16 / simulate(scenario, {}, exactly).seconds();
  };
  CHECK(share_of_rate("flow_control: pfc, buffer: 1.63xBDP") > 0.98);
  CHECK(share_of_rate("flow_control: pfc, buffer: 1.02xBDP") < 0.8);
  CHECK(share_of_rate("buffer: 1.02xBDP") > 0.98);
  check_contains(
      error_of([&] { share_of_rate("flow_control: pfc, buffer: 5MB"); }, ExitStatus::cannot_finish),
      "buffer overflow");
}

TEST_CASE("a lone flow under PFC runs at full rate over any cable, whose length adds its delay") {
  const std::string scenario = star(2, roce_400 + ", latency: 100ns, buffer: 64KB") + incast(1, "10MB");
  const double short_cable = simulate(scenario, {}, exactly).seconds();
  CHECK(simulate(scenario, {"platform.link_types.wire.length=1.98km"}, exactly).seconds() ==
        near(short_cable + 20e-6));
}

TEST_CASE("credits that return in batches need that much more buffer") {
  // Ten packets fill the round trip, and a batch of five holds four more.
  const auto share_of_rate = [](int packets, const Overrides& overrides = {}) {
    return 0.01 / simulate(fmt::format("platform:\n  link_types: {{wire: {{bandwidth: 1GB/s, payload: 1000B, "
                                       "latency: 4.5us, credit_batch: 5000B, buffer: {}}}}}\n"
                                       "  devices: {{gpu: {{kind: gpu, count: 2}}}}\n  links: [{{between: "
                                       "[gpu0, gpu1], type: wire}}]\n{}",
                                       packets * 1000, incast(1, "10MB")),
                           overrides)
                      .seconds();
  };
  CHECK(share_of_rate(14) == near(1, 0.002));
  CHECK(share_of_rate(10) == near(10.0 / 14, 0.005));
  CHECK(share_of_rate(10, {"fidelity=analytic"}) == near(10.0 / 14, 0.005));
  CHECK(share_of_rate(10, {"platform.link_types.wire.credit_batch=1"}) == near(1, 0.002));
  check_contains(error_of([&] { share_of_rate(5); }), "does not hold a batch");
}

TEST_CASE("keys of flow control that contradict each other are refused") {
  for (const auto& [keys, cause] :
       {std::pair("pfc: {xoff: 10KB}", "no effect unless 'flow_control' is pfc"),
        std::pair("flow_control: pfc, credit_delay: 1us", "no effect unless 'flow_control' is credit"),
        std::pair("flow_control: pfc, buffer: 5KB, pfc: {xoff: 10KB}", "more than the buffer"),
        std::pair("flow_control: pfc, pfc: {xoff: 10KB, xon: 20KB}", "above the xoff"),
        std::pair("length: 20", "not a length")}) {
    const std::string yaml = star(2, fmt::format("bandwidth: 1GB/s, {}", keys)) + incast(1, "1MB");
    check_contains(error_of([&] { scenario_from(yaml); }), cause);
  }
}

/// DCQCN's paper has 40 Gb/s, packets of 1,000 B, and here a feedback of about 4 µs.
std::string dcqcn_platform(int senders) {
  return fmt::format(
      "platform:\n  link_types: {{wire: {{bandwidth: 40Gb/s, payload: 1000B, latency: 1us, flow_control: "
      "pfc, pfc: {{xoff: 2MB}}}}}}\n"
      "  devices: {{gpu0: {{kind: gpu}}}}\n"
      "  cluster: {{nodes: {}, network: {{topology: fat_tree, type: wire, congestion_control: dcqcn}}}}\n",
      senders + 1);
}

TEST_CASE("case 4: DCQCN shares a port evenly, and holds its queue near the paper's fixed point" * is_long) {
  for (const auto& [senders, queue] :
       {std::pair(2, 20e3), std::pair(4, 42e3), std::pair(8, 94e3), std::pair(10, 123e3)}) {
    const int count = senders;
    CAPTURE(count);
    // The paper's code carries its ramp of marking on to ten times Kmax, and so does this test.
    // The flows last 300 ms. Single packets are sent among them once they have settled, and wait in the
    // queue.
    std::string workload = incast(senders, std::to_string(1'500'000'000 / senders));
    constexpr int probes = 1000;
    for (int i = 0; i < probes; ++i)
      workload.insert(workload.rfind(']'), fmt::format("{{from: gpu{}, to: gpu{}, size: 1, at: {}us}},",
                                                       i % senders, senders, 150'000 + i * 100));
    const Simulated run = simulate(dcqcn_platform(senders) + workload,
                                   {"platform.cluster.network.dcqcn={k_max: 1955KB, p_max: 0.1}"}, exactly);
    CHECK(run.seconds() == near(0.3, 0.05));
    for (int i = 0; i < senders; ++i) CHECK(run.finish(i) == near(0.3, 0.1));
    double waited = 0;
    for (int i = 0; i < probes; ++i) waited += run.finish(senders + i) - (0.15 + i * 1e-4) - 2e-6;
    CHECK(waited / probes * 5e9 == near(queue, 0.25));
  }
}

TEST_CASE(
    "case 7: an incast pauses its senders, congestion control does so far less, and NCCL's paced sends not "
    "at all") {
  const std::string scenario = dcqcn_platform(16) + incast(16, "20MB");
  const Overrides small_buffers{"platform.link_types.wire.pfc.xoff=200KB"};
  const auto paused = [](const Simulated& run) { return run.link("gpu0 -> leaf0").stalled / run.time; };
  const Simulated controlled = simulate(scenario, small_buffers);
  const Simulated alone =
      simulate(scenario, {small_buffers[0], "platform.cluster.network.congestion_control=none"});
  CHECK(paused(alone) == near(15.0 / 16, 0.02));
  CHECK(paused(controlled) > 0);
  CHECK(paused(controlled) < 0.2);
  CHECK(controlled.seconds() == near(simulate(scenario, small_buffers, exactly).seconds(), 0.02));
  CHECK(controlled.approximate.empty());
  const Simulated gathered =
      simulate(dcqcn_platform(16) + "workload: {kind: collective, op: all_gather, size: 34MB}",
               {small_buffers[0], "platform.cluster.network.congestion_control=none"});
  CHECK(paused(gathered) == 0);
}

TEST_CASE("an event on an idle link leaves DCQCN's rates alone, and DCQCN is named when it is the limit") {
  const std::string scenario = dcqcn_platform(5) + incast(4, "5MB");
  const Simulated calm = simulate(scenario, {}, exactly);
  const Simulated flapping = simulate(
      scenario +
          "events: [{at: 1ms, link: [gpu5, leaf0], state: down}, {at: 2ms, link: [gpu5, leaf0], state: up}]",
      {}, exactly);
  CHECK(flapping.seconds() == near(calm.seconds(), 0.03));
  // The receiver's link needs 4 ms.
  REQUIRE(calm.seconds() > 6e-3);
  CHECK(std::ranges::count(calm.reliefs, Limit::Kind::congestion_control,
                           [](const Relief& relief) { return relief.limit.kind; }) == 1);
}

TEST_CASE("one input's share of a pool is a window at every fidelity") {
  // It gets 225 KB / 9 and one packet of its own, against a BDP of 101 KB.
  const std::string scenario = star(2, "bandwidth: 10GB/s, payload: 1000B, latency: 5us",
                                    "buffer_pool: 225KB, dynamic_threshold: 0.125") +
                               incast(1, "26MB");
  for (const std::string& fidelity : all_fidelities)
    CHECK(simulate(scenario, {fidelity}).seconds() == near(10.1e-3, 0.05));
}

TEST_CASE("an xoff below what passes through a switch is warned of") {
  const std::string scenario = star(2, roce_400 + ", pfc: {xoff: 10KB}", "latency: 500ns") + incast(1, "1MB");
  check_contains(simulate(scenario).warnings.at(0), "below the 25 KB");
}

}  // namespace

}  // namespace icsim::test
