#include <cstdlib>

#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// CI installs Chromium, so there its absence is a failure.
bool lacks_browser() {
  static const bool lacks = [] {
    const bool skips = std::getenv("CI") == nullptr && std::system("command -v chromium >/dev/null") != 0;
    if (skips) std::puts("Skipped: the tests of report.html need chromium.");
    return skips;
  }();
  return lacks;
}

struct Opened {
  json result;
  json seen;
};

/// Gives what a browser sees of out/report.html.
json look_at_report(const Workspace& space) {
  std::string page = space.read("out/report.html");
  page.insert(page.find("<script"), "<script>" + project_file("tests/page/watch.js") + "</script>");
  space.write("watched.html", page);
  const Ended browser = space.run(R"(sandbox=; [ $EUID = 0 ] && sandbox=--no-sandbox
    chromium --headless $sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
      --disable-component-update --disable-sync --disable-dev-shm-usage --user-data-dir=profile --enable-logging=stderr \
      --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1240,3000 --virtual-time-budget=5000 --dump-dom "file://$PWD/watched.html")");
  CHECK_MESSAGE(browser.errors.find(":CONSOLE") == std::string::npos, browser.errors);
  const std::size_t start = browser.output.find("SEEN{") + 4;
  REQUIRE_MESSAGE(start > 4, browser.errors);
  json seen = json::parse(browser.output.substr(start, browser.output.rfind("SEEN") - start));
  CHECK(seen["problems"].dump() == "[]");
  return seen;
}

Opened open_report(const Workspace& space, const std::string& command) {
  json result = space.json_of(command + " --json --out out");
  return {std::move(result), look_at_report(space)};
}

std::string link_name(const json& link) {
  return link["from"].get<std::string>() + " -> " + link["to"].get<std::string>();
}

/// One click on the first row of the table must show a stall of the result, with its operation, link and
/// cause.
void check_costliest_stall(const Opened& page) {
  const json& run = page.result["runs"][0];
  const std::string detail = page.seen["stall"]["detail"];
  const auto stall = std::ranges::find_if(run["stalls"], [&](const json& each) {
    const std::string cause = each["kind"] == "buffer" ? "its own buffer" : link_name(each);
    return detail.find(each["operation"].get<std::string>() + " stalls on " + link_name(each["link"])) !=
               std::string::npos &&
           detail.find(cause) != std::string::npos;
  });
  REQUIRE_MESSAGE(stall != run["stalls"].end(), detail);
  // Like roots are summed on the page, so the first may be another of the same operation.
  CHECK((*stall)["operation"] == run["stalls"][0]["operation"]);
  check_contains(page.seen["stall"]["row"], link_name((*stall)["link"]));
  check_contains(detail.substr(detail.find("At the cursor")), "credit stalls");
  if (stall->contains("start_s")) {
    CHECK(page.seen["stall"]["from"] <= (*stall)["start_s"]);
    CHECK(page.seen["stall"]["to"].get<double>() >= (*stall)["end_s"].get<double>() * (1 - 1e-9));
  }
  CHECK(page.seen["firstStalls"]["stalled"] > 0);
  for (const json& link : run["links"]) {
    if (link_name(link) != link_name((*stall)["link"])) continue;
    CHECK(page.seen["totals"]["wire"].get<double>() == near(link["busy_s"], 1e-3));
    for (const json& root : link["stall_roots"])
      CHECK(page.seen["totals"].value(root["kind"] == "buffer" ? "its own buffer" : link_name(root), 0.0) ==
            near(root["stall_s"], 0.01));
  }
}

TEST_CASE("a run's report plots its result, and zooms to single stalls" * doctest::skip(lacks_browser())) {
  const Opened page = open_report(Workspace(), "icsim scenarios/credit_stall.yaml --what-if");
  const json& run = page.result["runs"][0];
  const json& charts = page.seen["charts"];
  CHECK(charts["breakdown"]["curves"]["credit stalls"][0] == run["critical_path_s"]["credit_stall"]);
  CHECK(charts["breakdown"]["curves"]["wire time"][0] == run["critical_path_s"]["wire"]);
  CHECK(charts["in-flight"]["curves"]["in flight"][0]["y"] == run["links"][0]["peak_in_flight_bytes"]);
  CHECK(charts["in-flight"]["markers"][0]["value"] == run["links"][0]["bdp_bytes"]);
  CHECK(charts["what-if"]["curves"].front()[0] == page.result["what_if"][0]["saved_s"]);
  CHECK(page.seen["firstStalls"]["to"].get<double>() == near(7 * 500e-9));
  CHECK(page.seen["firstStalls"]["charts"]["in-flight"]["to"].get<double>() == near(7 * 500e-9));
  check_contains(page.seen["hover"], "credit stalls: 200 ns\ncause: its own buffer");
}

TEST_CASE("one click leads to the costliest stall of a step" * doctest::skip(lacks_browser())) {
  const Workspace space;
  check_costliest_stall(
      open_report(space, "icsim hgx_h100_tp8 --set platform.link_types.nvlink.buffer=0.25xBDP"));
  const Opened experts = open_report(space, "icsim deepseek_v3_ep64");
  check_costliest_stall(experts);
  for (const char* tier : {"32 × nvswitch", "leaf", "spine"}) check_contains(experts.seen["text"], tier);
  const Opened training = open_report(space, "icsim llama_70b_training");
  check_costliest_stall(training);
  for (const char* words : {"stage 4", "forward", "backward", "pipeline bubble", "beside compute", "idle"})
    check_contains(training.seen["text"], words);
}

TEST_CASE("the topology tells the root from the victim, and shows a dead link" *
          doctest::skip(lacks_browser())) {
  const Workspace space;
  const Opened congested = open_report(space, "icsim congestion_victim");
  check_costliest_stall(congested);
  for (const char* edge :
       {"edge root: right -> gpu4", "edge victim: gpu1 -> left", "edge backpressured: gpu0 -> left"})
    check_contains(congested.seen["edges"].dump(), edge);
  const Opened failed = open_report(space, "icsim link_failure");
  check_costliest_stall(failed);
  check_contains(failed.seen["edges"].dump(), "such as gpu0 -> nvswitch1; partly down");
}

TEST_CASE("the timeline zooms by keys and fingers, and leaves the plain wheel to the page" *
          doctest::skip(lacks_browser())) {
  const Opened page = open_report(Workspace(), "icsim congestion_victim");
  const json& input = page.seen["input"];
  const auto share_after = [&](const char* action) {
    return (input[action]["to"].get<double>() - input[action]["from"].get<double>()) /
           page.result["runs"][0]["time_s"].get<double>();
  };
  CHECK(share_after("whole") == near(1));
  CHECK(share_after("plus") == near(0.5));
  CHECK(share_after("wheel") == near(0.5));
  CHECK(input["wheel"]["scrolls"] == true);
  CHECK(share_after("ctrlWheel") < 0.5);
  // The fingers spread from 100 to 400 pixels apart.
  CHECK(share_after("pinch") == near(0.25));
  CHECK(input["touchAction"] == "pan-y");
}

TEST_CASE("the page of 16,384 GPUs is under 10 MB, and has a row for each stage" *
          doctest::skip(lacks_browser())) {
  const Workspace space;
  space.write("s.yaml", project_file("scripts/bench/llama_405b_training.yaml"));
  const Opened page = open_report(space, "icsim s.yaml --infer-limit");
  CHECK(space.read("out/report.html").size() < 10'000'000);
  CHECK(page.seen["rows"].size() < 60);
  check_contains(page.seen["rows"].dump(), "stage 16");
  check_contains(page.seen["text"], "16,384 × gpu");
  check_contains(page.seen["stall"]["detail"], "stalls on");
}

TEST_CASE("a deadlock's page draws its cycle, and takes the place of an earlier run's files" *
          doctest::skip(lacks_browser())) {
  const Workspace space;
  space.output_of("icsim deadlock --set platform.link_types.wire.virtual_channels=2 --out out");
  const std::string earlier = space.read("out/result.json");
  CHECK(space.run("icsim deadlock --out out").status == 3);
  CHECK_FALSE(space.has("out/result.json"));
  CHECK_FALSE(space.has("out/timeline.json"));
  CHECK(space.read("out/previous/result.json") == earlier);
  check_contains(look_at_report(space)["text"], "sw3 -> sw0\neach waits for the next");
}

TEST_CASE("a sweep's maps share one scale, and strike out what does not fit" *
          doctest::skip(lacks_browser())) {
  // 32 sequences of 131,064 tokens need 1.1 TB of KV cache, and the node has 640 GB.
  const Opened page = open_report(Workspace(),
                                  "icsim sweep hgx_h100_tp8 --vary workload.batch=1,32 --vary "
                                  "workload.context=1024,131064 --vary stack=ideal,nccl");
  const json& colours = page.seen["colours"];
  REQUIRE(colours.size() == 8);
  CHECK(std::ranges::count(colours, json("unfit")) == 2);
  CHECK(colours[0] != colours[4]);
}

TEST_CASE("a calibration's page plots the times before and after" * doctest::skip(lacks_browser())) {
  const Workspace space;
  space.write("times.csv", "size,time_us\n1024,27\n65536,30\n1048576,48\n16777216,170\n");
  const Opened page = open_report(
      space, "icsim calibrate --platform hgx_h100 times.csv --op all_reduce --ranks 8 -o fitted.yaml");
  const json& curves = page.seen["charts"]["time-0"]["curves"];
  const auto error_of = [&](const char* curve) {
    return std::abs(curves[curve][0]["y"].get<double>() - 27e-6);
  };
  CHECK(error_of("measured") < 1e-12);
  CHECK(error_of("predicted") < error_of("before calibrating"));
}

TEST_CASE("a sweep's report plots its points, BDP and knee" * doctest::skip(lacks_browser())) {
  const Opened page = open_report(Workspace(), "icsim sweep scenarios/buffer_vs_bdp.yaml");
  const json& charts = page.seen["charts"];
  for (std::size_t i = 0; i < 10; ++i) {
    const json& run = page.result["runs"][i];
    CHECK(charts["efficiency-0"]["curves"]["simulated: best time / time"][i] ==
          json{{"x", run["buffer_bytes"]}, {"y", run["efficiency"]}});
    CHECK(charts["time"]["curves"]["Time"][i]["y"] == run["time_s"]);
  }
  CHECK(charts["efficiency-0"]["markers"][0]["value"] == 10'000);
  CHECK(charts["efficiency-0"]["markers"][1]["value"] == page.result["knees"][0]["knee_bytes"]);
}

TEST_CASE("two keys give a heat map, and a crossover is marked" * doctest::skip(lacks_browser())) {
  const Opened page = open_report(
      Workspace(),
      "icsim sweep scenarios/ring_vs_tree.yaml --fidelity analytic --vary workload.size=10KiB,80MiB");
  CHECK(page.seen["heat"] == json{"11.55 µs", "337.7 µs", "5.069 µs", "1.123 ms"});
  CHECK(page.seen["charts"]["time"]["markers"][0]["value"] == page.result["crossovers"][0]["size_bytes"]);
}

TEST_CASE("a validation plots the measured and the predicted times" * doctest::skip(lacks_browser())) {
  const Workspace space;
  space.write("times.csv", "size,time_us\n1024,17\n1048576,33\n");
  const Opened page =
      open_report(space, "icsim validate --platform hgx_h100 times.csv --op all_reduce --ranks 8");
  const json& curves = page.seen["charts"]["time-0"]["curves"];
  CHECK(curves["measured"][1]["y"].get<double>() == near(33e-6));
  CHECK(curves["predicted"][1]["y"] == page.result["points"][1]["predicted_s"]);
  check_contains(page.seen["text"], "1 MiB\t33 µs");
}

TEST_CASE("a plan plots its frontier, and steps and serving have their tables" *
          doctest::skip(lacks_browser())) {
  const Workspace space;
  const Opened plan = open_report(space, "icsim plan scenarios/instances_deadline.yaml");
  CHECK(plan.seen["charts"]["frontier"]["curves"]["frontier"][0]["y"] ==
        plan.result["best"]["gpu_seconds_per_request"]);
  check_contains(plan.seen["text"], "memory_bandwidth");
  check_contains(plan.seen["text"], plan.result["question"]);
  const json pasted = space.json_of(plan.result["command"].get<std::string>() + " --json")["runs"][0];
  check_contains(pasted["description"], plan.result["best"]["name"]);
  check_contains(open_report(space, "icsim scenarios/instances_deadline.yaml").seen["text"], "whole request");
  check_contains(open_report(space, "icsim scenarios/hgx_h100_tp8.yaml").seen["text"],
                 "feed-forward all-reduce");
}

TEST_CASE("names stay text in a page" * doctest::skip(lacks_browser())) {
  const Workspace space;
  const std::string name = "</script><img src=x><!--";
  space.write("s.yaml", "platform:\n  name: &name '" + name + R"('
  link_types: {wire: {bandwidth: 1GB/s, latency: 1us, buffer: 1KB}}
  devices: {*name : {kind: gpu}, b: {kind: gpu}}
  links: [{between: [*name, b], type: wire}]
workload: {kind: transfers, transfers: [{from: *name, to: b, size: 9KB}]}
sweep: {platform.name: [*name, other]})");
  for (const char* command : {"icsim s.yaml", "icsim sweep s.yaml"}) {
    const json seen = open_report(space, command).seen;
    check_contains(seen["text"], name + " -> b");
    CHECK(seen["images"] == 0);
  }
}

}  // namespace
}  // namespace icsim::test
