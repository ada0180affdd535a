
#include "support/program.hpp"

namespace icsim::test {
namespace {

TEST_CASE("a scenario may come from standard input, and its paths then start at the working folder") {
  const Workspace space;
  space.output_of("icsim copy hgx_h100 -o ours.yaml");
  const std::string scenario =
      "{platform: ours.yaml, workload: {kind: collective, op: all_reduce, size: 1MiB}}";
  space.write("file.yaml", scenario);
  CHECK(space.json_of("cat file.yaml | icsim - --json")["runs"] ==
        space.json_of("icsim file.yaml --json")["runs"]);
  CHECK(space.json_of("icsim sweep - --vary nodes=1,2 --json < file.yaml")["runs"].size() == 2);
  check_contains(space.run("echo 'platfrom: x' | icsim -").errors, "stdin:1:1");
}

TEST_CASE("the main job prints a summary and writes its files") {
  const Workspace space;
  const std::string summary = space.output_of("icsim scenarios/hgx_h100_tp8.yaml");
  for (const char* part : {"Step time", "compute", "start-up latency", "wire time", "credit stalls",
                           "GPU memory bandwidth", "Buffers never limit", "gpu0..gpu7  |"}) {
    check_contains(summary, part);
  }
  CHECK(space.has("icsim-out/hgx_h100_tp8/timeline.json"));
  const json run = json::parse(space.read("icsim-out/hgx_h100_tp8/result.json"))["runs"][0];
  const double time = run["time_s"];
  CHECK(run["textbook_s"].get<double>() == near(5.14696e-3, 1e-3));
  double parts = 0;
  for (const json& part : run["breakdown_s"]) parts += part.get<double>();
  CHECK(parts == near(time, 1e-9));
  CHECK(run["links"].size() == 8 * 4 * 2);
  for (const json& link : run["links"]) {
    CHECK(link["busy_s"].get<double>() + link["credit_stall_s"].get<double>() +
              link["idle_s"].get<double>() ==
          near(time, 1e-9));
  }
}

TEST_CASE("the summary of credit_stall names the pattern and its cause") {
  const Workspace space;
  const std::string summary = space.output_of("icsim scenarios/credit_stall.yaml");
  check_contains(summary, "300 ns of sending and 200 ns of stall in turn");
  check_contains(summary, "60.0 % efficiency");
  check_contains(
      space.output_of("icsim scenarios/credit_stall.yaml --set platform.link_types.wire.buffer=16KB"),
      "Buffers never limit");
}

TEST_CASE("--json prints the result alone, and writes files only with --out") {
  const Workspace space;
  const std::string printed = space.output_of("icsim scenarios/credit_stall.yaml --json");
  CHECK(json::parse(printed)["version"] == 1);
  CHECK_FALSE(space.has("icsim-out"));
  space.output_of("icsim --json --out there scenarios/credit_stall.yaml");
  CHECK(space.read("there/result.json") == printed);
}

TEST_CASE("bad input exits 2 with one line, and an unwritable folder exits 1 after the answer") {
  const Workspace space;
  space.write("bad.yaml", "platform: hgx_h10\nworkload: {}\n");
  const Ended bad = space.run("icsim bad.yaml");
  CHECK(bad.status == 2);
  CHECK(bad.errors ==
        "bad.yaml:1:11: 'hgx_h10' is neither a bundled platform nor a file; did you mean 'hgx_h100'?\n");
  for (const char* command :
       {"icsim", "icsim missing.yaml", "icsim scenarios", "icsim bad.yaml --frobnicate"}) {
    CHECK(space.run(command).status == 2);
  }
  const Ended blocked = space.run("icsim scenarios/credit_stall.yaml --out bad.yaml/out");
  CHECK(blocked.status == 1);
  check_contains(blocked.output, "500 µs");
  check_contains(blocked.errors, "cannot write");
}

TEST_CASE("a long run warns at flow fidelity, and shows its progress on a terminal") {
  const Workspace space;
  const std::string ring = "icsim scenarios/link_failure.yaml --json --set nodes=128 --set events=[] ";
  check_contains(space.run("timeout 4 " + ring + "--fidelity flow").errors, "mostly for the flow fidelity");
  if (space.lacks("script -qec true /dev/null </dev/null", "script and a pseudo-terminal")) return;
  check_contains(
      space.run("script -qc 'timeout --foreground 5 " + ring + "--exact' /dev/null </dev/null").output,
      "%: all_reduce of 64 MiB");
}

TEST_CASE("icsim platform labels each rate") {
  const Workspace space;
  const std::string text = space.output_of("icsim platform hgx_h100");
  for (const char* part : {"raw", "payload", "one-way", "two-way", "BDP", "18 of 18", "40 of 64", "450 GB/s",
                           "900 GB/s", "Assumed"}) {
    check_contains(text, part);
  }
  const json platform = json::parse(space.output_of("icsim platform hgx_h100 --json"));
  CHECK(platform["gpus"] == 8);
  CHECK(platform["nics"] == 8);
  CHECK(platform["nvlinks_per_gpu"] == 18);
  CHECK(platform["nvlink_bytes_per_s"] == 450e9);
}

TEST_CASE("no file of an earlier command passes for one of the last") {
  const Workspace space;
  space.output_of("icsim buffer_vs_bdp --out out && icsim sweep buffer_vs_bdp --out out");
  CHECK_FALSE(space.has("out/timeline.json"));
  CHECK(space.has("out/previous/timeline.json"));
  const Ended refused = space.run("icsim buffer_vs_bdp --set nodez=2 --out out");
  CHECK(refused.status == 2);
  check_contains(refused.errors, "those of an earlier run");
  CHECK(space.has("out/results.csv"));
  space.run("timeout 1 icsim llama_70b_training --exact --out out");
  CHECK_FALSE(space.has("out/result.json"));
  CHECK(space.has("out/previous/results.csv"));
  // A user's own file of that name is no report.
  space.write("results.csv", "mine");
  space.output_of("icsim buffer_vs_bdp --out .");
  CHECK(space.read("results.csv") == "mine");
}

}  // namespace
}  // namespace icsim::test
