#include <map>

#include <nlohmann/json.hpp>

#include "icsim/core/bundled.hpp"
#include "icsim/program/recording.hpp"
#include "icsim/report/findings.hpp"
#include "icsim/report/result_json.hpp"
#include "icsim/report/trace.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// These are microseconds by link and by cause, or under "wire" those of sending.
using Totals = std::map<std::string, std::map<std::string, double>>;

std::string name_of_link(const nlohmann::json& link) {
  return link["from"].get<std::string>() + " -> " + link["to"].get<std::string>();
}

Totals totals_of_result(const nlohmann::json& run) {
  Totals totals;
  for (const auto& link : run["links"]) {
    auto& own = totals[name_of_link(link)];
    own["wire"] += link["busy_s"].get<double>() * 1e6;
    for (const auto& root : link["stall_roots"])
      own[root["kind"] == "buffer" ? "own buffer" : name_of_link(root)] +=
          root["stall_s"].get<double>() * 1e6;
  }
  return totals;
}

/// Also checks that no slices cross once their starts and lengths are rounded to nanoseconds.
Totals totals_of_trace(const nlohmann::json& trace) {
  Totals totals;
  std::map<std::pair<int, std::size_t>, std::pair<std::string, long long>> names_and_ends;
  std::size_t crossings = 0;
  for (const auto& event : trace["traceEvents"]) {
    if (!event.contains("tid")) continue;
    auto& [name, end] = names_and_ends[{event["pid"], event["tid"]}];
    const auto& arguments = event["args"];
    if (event["ph"] == "M") name = arguments["name"];
    if (event["ph"] != "X") continue;
    const long long start = std::llround(event["ts"].get<double>() * 1e3);
    crossings += start < std::exchange(end, start + std::llround(event["dur"].get<double>() * 1e3)) ? 1 : 0;
    totals[name]["wire"] += arguments.value("wire_us", 0.0);
    if (arguments.contains("stall_us_by_cause")) {
      for (const auto& [cause, time] : arguments["stall_us_by_cause"].items())
        totals[name][cause] += time.get<double>();
    } else if (arguments.contains("cause")) {
      totals[name][arguments["cause"]] += arguments.value("credit_stall_us", 0.0);
    }
  }
  CHECK(crossings == 0);
  return totals;
}

Totals totals_of_recording(const Simulated& run) {
  Totals totals;
  const Recording& recording = *run.recording;
  for (const LinkTrack& track : recording.links) {
    auto& own = totals[run.platform->channel_name(track.channel)];
    for (const TrackLayer& layer : track.layers) {
      double times = 0;
      for (const Occurrence& occurrence : recording.series[layer.series])
        times += static_cast<double>(occurrence.starts());
      for (const Span& span : recording.shapes[layer.shape]) {
        own["wire"] += span.split[Activity::wire].value() * times * 1e6;
        for (const auto& [place, time] : span.causes())
          own[layer.roots[place] == track.channel ? "own buffer"
                                                  : run.platform->channel_name(layer.roots[place])] +=
              time.value() * times * 1e6;
      }
    }
  }
  return totals;
}

void check_equal(Totals drawn, const Totals& counted) {
  for (const auto& link : counted) {
    INFO(link.first);
    REQUIRE(drawn.contains(link.first));
    std::map<std::string, double> times = link.second;
    for (const auto& cause : drawn[link.first]) times[cause.first];
    for (const auto& cause : times)
      REQUIRE_MESSAGE(std::abs(drawn[link.first][cause.first] - cause.second) <= cause.second * 1e-5 + 1e-3,
                      cause.first);
  }
}

void check_timeline(const std::string& scenario, const Overrides& changes = {}, RunOptions options = {}) {
  options.timeline = true;
  options.textbook = false;
  const Simulated run = simulate(scenario, changes, options);
  const auto result = nlohmann::json::parse(result_json({"test", *run.platform, {run}}))["runs"][0];
  const Totals counted = totals_of_result(result);
  check_equal(totals_of_recording(run), counted);
  check_equal(totals_of_trace(nlohmann::json::parse(chrome_trace(*run.platform, run))), counted);
  double cost = 0;
  double stalled = 0;
  for (const auto& stall : result["stalls"]) {
    cost += stall["cost_s"].get<double>();
    stalled += stall["stall_s"].get<double>();
  }
  CHECK(cost == near(run.split[Activity::stall].value(), 1e-9));
  Seconds of_links;
  for (const ChannelUse& use : run.channels) of_links += use.stalled;
  CHECK(stalled == near(of_links.value(), 1e-6));
}

TEST_CASE("the timeline's totals for each link and cause are the result's, in every bundled scenario" *
          is_long) {
  for (const std::string& name : bundled_names("scenario")) {
    INFO(name);
    if (name != "deadlock") check_timeline(project_file("scenarios/" + name + ".yaml"));
  }
}

TEST_CASE("the totals hold with small buffers, events and every method" * is_long) {
  const std::string step = project_file("scenarios/hgx_h100_tp8.yaml");
  const std::string small_buffer = "platform.link_types.nvlink.buffer=0.25xBDP";
  const std::string outage =
      "events=[{at: 1ms, link: [gpu0, nvswitch1], state: down}, {at: 3ms, link: [gpu0, nvswitch1], state: "
      "up}]";
  check_timeline(step, {small_buffer});
  check_timeline(step, {small_buffer}, {.exact = true});
  for (const std::string& fidelity : all_fidelities) {
    INFO(fidelity);
    check_timeline(project_file("scenarios/link_failure.yaml"),
                   {fidelity, small_buffer, outage, "workload.size=512MiB"});
  }
  const std::string neighbours = project_file("scenarios/noisy_neighbour.yaml");
  check_timeline(neighbours, {}, {.limits = {.hops_in_all = 0}});
  check_timeline(project_file("scenarios/qwen3_235b_hot_expert.yaml"),
                 {"events=[{at: 8ms, link: [nic3, leaf3], speed: 0.5}]"});
  check_timeline(
      "platform: {base: hgx_h100, cluster: {network: {ports: 8}}}\nnodes: 8\nevents: [{link: [nic3, leaf3], "
      "speed: 0.5}]\n"
      "workload: {kind: collective, op: all_to_all, size: 64MiB}",
      {}, {.limits = {.ranks_with_all_waves = 0}});
}

TEST_CASE("stalls name each operation's root, and only the last to end has a cost") {
  for (const bool exact : {false, true}) {
    const Simulated run = simulate(project_file("scenarios/congestion_victim.yaml"), {}, {.exact = exact});
    REQUIRE(run.stalls.size() == 4);
    // 60 MB reach gpu4 at 25 GB/s, where the last 20 MB alone would have taken a third as long.
    CHECK(run.stalls.front().cost.value() == near(1.6e-3, 0.01));
    for (const Stall& stall : run.stalls) {
      CHECK(run.platform->channel_name(stall.root) == "right -> gpu4");
      if (run.operations[stall.operation] != "10 MB from gpu1 to gpu5") continue;
      CHECK(stall.cost == Seconds());
      // For 1.2 ms its own link waits two thirds of the time, as does the trunk, half of whose packets are
      // its.
      // Packets count each stall for the one before it, and the stalls after the two senders' packets differ
      // a little.
      CHECK(stall.stalled.value() == near(1.2e-3, exact ? 0.1 : 0.02));
    }
  }
}

TEST_CASE("a stall's cost goes to the root of its own time, not to the link's at another") {
  const std::string scenario = project_file("scenarios/congestion_victim.yaml");
  for (const bool exact : {false, true}) {
    // The victim sets out when the flood is nearly over, and then has the trunk to itself for 4 ms.
    const Simulated late = simulate(
        scenario, {"workload.transfers.3.at=2ms", "workload.transfers.3.size=100MB"}, {.exact = exact});
    CHECK(late.platform->channel_name(late.stalls.at(0).root) == "right -> gpu4");
    REQUIRE(late.victims.size() == 1);
    CHECK(late.victims[0].task == "100 MB from gpu1 to gpu5");
    // It gets a third of its rate for the 400 us that the flood has left.
    CHECK(late.victims[0].lost.value() == near(400e-6 * 2 / 3, 0.02));
    const Simulated slowed =
        simulate(scenario, {"events=[{at: 300us, link: [right, gpu5], speed: 0.1}]"}, {.exact = exact});
    CHECK(slowed.platform->channel_name(slowed.stalls.at(0).root) == "right -> gpu5");
    CHECK(slowed.victims.at(0).task == "20 MB from gpu0 to gpu4");
  }
}

TEST_CASE("a slow drain is not taken for a small buffer") {
  const Simulated run =
      simulate(project_file("scenarios/credit_stall.yaml"), {"platform.devices.gpu1.drain_rate=5GB/s"});
  check_contains(describe_buffers(*run.platform, run), "only keeps pace with the drain of gpu1");
}

TEST_CASE("roots, victims and backpressured links are told apart") {
  const Simulated run = simulate(project_file("scenarios/congestion_victim.yaml"), {}, {.timeline = true});
  const auto role_of = [&](const std::string& name) {
    return run.recording->roles.at(&run.link(name) - run.channels.data());
  };
  CHECK(role_of("right -> gpu4") == LinkRole::root);
  CHECK(role_of("gpu1 -> left") == LinkRole::victim);
  CHECK(role_of("gpu0 -> left") == LinkRole::backpressured);
  CHECK(role_of("left -> right") == LinkRole::backpressured);
  CHECK(role_of("right -> gpu5") == LinkRole::busy);
}

TEST_CASE("the last layer of a step is recorded in as much detail as the first") {
  const Simulated run = simulate(project_file("scenarios/hgx_h100_tp8.yaml"),
                                 {"platform.link_types.nvlink.buffer=0.25xBDP"}, {.timeline = true});
  const LinkTrack& track = run.recording->links.front();
  REQUIRE(track.layers.size() == 1);
  // The model has 64 layers, each with two all-reduces.
  const Occurrences& series = run.recording->series[track.layers.front().series];
  CHECK(series.size() == 128);
  CHECK(run.task_labels[series.back().task] == "layer 64 feed-forward all-reduce");
  const Shape& shape = run.recording->shapes[track.layers.front().shape];
  CHECK(std::ranges::all_of(shape, [](const Span& span) { return span.merged == 1; }));
}

TEST_CASE("a merged span keeps each cause, and names the largest") {
  Span span{.end = Seconds(1)};
  span.blame(7, Seconds(0.2));
  for (const int second : {1, 2, 3}) {
    Span later{.start = Seconds(second), .end = Seconds(second + 1)};
    later.blame(9, Seconds(0.125));
    span.absorb(later);
  }
  REQUIRE(span.causes().size() == 2);
  CHECK(span.stall_root == 9);
  CHECK(span.causes()[0].time.value() == near(0.375));
  CHECK(span.causes()[1].time.value() == near(0.2));
}

}  // namespace
}  // namespace icsim::test
