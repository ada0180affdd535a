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

Opened open_report(const Workspace& space, const std::string& command) {
  Opened opened{space.json_of(command + " --json --out out")};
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
  opened.seen = json::parse(browser.output.substr(start, browser.output.rfind("SEEN") - start));
  CHECK(opened.seen["problems"].dump() == "[]");
  return opened;
}

TEST_CASE("a run's report plots its result, and zooms to single stalls" * doctest::skip(lacks_browser())) {
  const Opened page = open_report(Workspace(), "icsim scenarios/credit_stall.yaml --what-if");
  const json& run = page.result["runs"][0];
  const json& charts = page.seen["charts"];
  CHECK(charts["breakdown"]["curves"]["credit stalls"][0] == run["critical_path_s"]["credit_stall"]);
  CHECK(charts["breakdown"]["curves"]["wire time"][0] == run["critical_path_s"]["wire"]);
  CHECK(charts["timeline"]["to"] == run["time_s"]);
  CHECK(charts["in-flight"]["curves"]["in flight"][0]["y"] == run["links"][0]["peak_in_flight_bytes"]);
  CHECK(charts["in-flight"]["markers"][0]["value"] == run["links"][0]["bdp_bytes"]);
  CHECK(charts["what-if"]["curves"].front()[0] == page.result["what_if"][0]["saved_s"]);
  for (const char* chart : {"timeline", "in-flight"})
    CHECK(page.seen["zoomed"][chart]["to"].get<double>() == near(7 * 500e-9));
  check_contains(page.seen["hover"], "credit stalls: 200 ns\ncause: its own buffer");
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
}

TEST_CASE("a plan plots its frontier, and steps and serving have their tables" *
          doctest::skip(lacks_browser())) {
  const Workspace space;
  const Opened plan = open_report(space, "icsim plan scenarios/instances_deadline.yaml");
  CHECK(plan.seen["charts"]["frontier"]["curves"]["frontier"][0]["y"] ==
        plan.result["best"]["gpu_seconds_per_request"]);
  check_contains(plan.seen["text"], "memory_bandwidth");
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
