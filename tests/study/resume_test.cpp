#include "support/program.hpp"

namespace icsim::test {
namespace {

const std::string sweep_command = "icsim sweep scenarios/buffer_vs_bdp.yaml ";

TEST_CASE("one worker, two, and a resume after kill -9 give the same files" * is_long) {
  const Workspace space;
  const std::string slow = sweep_command + "--exact --set workload.transfers.0.size=12MB ";
  space.output_of(slow + "--jobs 1 --out one");
  space.output_of(slow + "--jobs 2 --out two");
  space.output_of(
      slow + "--jobs 1 --out killed & until ls killed/points/*.point; do sleep 0.01; done; kill -9 $!; wait");
  REQUIRE_FALSE(space.has("killed/result.json"));
  check_contains(space.run(slow + "--out killed").errors, "saved run");
  for (const std::string file : {"/result.json", "/results.csv", "/report.html"}) {
    CHECK((space.read("one" + file) == space.read("two" + file)));
    CHECK((space.read("one" + file) == space.read("killed" + file)));
  }
}

TEST_CASE("a changed platform or model, or a damaged file, is never reused") {
  const Workspace space;
  const auto time_with = [&](const std::string& bandwidth, const std::string& layers) {
    space.write("p.yaml", "base: hgx_h100\ndevices: {gpu: {memory_bandwidth: " + bandwidth + "}}\n");
    space.write(
        "m.yaml",
        "{layers: " + layers +
            ", hidden: 1024, heads: 8, kv_heads: 8, head_size: 128, feed_forward: 4096, vocabulary: 1}");
    space.write("s.yaml",
                "platform: p.yaml\nstack: ideal\nworkload: {kind: llm, model: m.yaml, context: 1}\nsweep: "
                "{workload.batch: [1, 2]}");
    return space.json_of("icsim sweep s.yaml --json --out out")["runs"][0]["time_s"].get<double>();
  };
  const double first = time_with("1TB/s", "2");
  CHECK(time_with("2TB/s", "2") == near(first / 2));
  CHECK(time_with("1TB/s", "4") == near(first * 2, 1e-3));
  space.output_of("for file in out/points/*; do truncate -s -9 $file; done");
  CHECK(time_with("1TB/s", "2") == first);
}

TEST_CASE("a failed point is reported and loses nothing else") {
  const Workspace space;
  const Ended ended = space.run(sweep_command + "--vary platform.link_types.wire.buffer=8B,6KB --out out");
  CHECK(ended.status == 2);
  check_contains(ended.errors, "smaller than one packet");
  check_contains(ended.output, "60.0 %");
  const json result = json::parse(space.read("out/result.json"));
  CHECK(result["runs"].size() == 1);
  CHECK(result["failed"].size() == 1);
  check_contains(space.read("out/results.csv"), "smaller than one packet");
}

TEST_CASE("an interrupt leaves no worker behind") {
  const std::string script =
      "set -m; " + sweep_command + R"sh(--exact --jobs 2 --set workload.transfers.0.size=9GB &
    workers() { grep -ls "^PPid:.$1$" /proc/[0-9]*/status; }
    until [ "$(workers $! | wc -l)" = 2 ]; do sleep 0.01; done
    started=$(workers $!); kill -INT $!; wait; sleep 0.5
    grep -s 'State:.[RS]' $started; echo checked)sh";
  CHECK(Workspace().output_of(script) == "checked\n");
}

TEST_CASE("names stay text in CSV cells") {
  const Workspace space;
  space.output_of(sweep_command +
                  R"x(--fidelity analytic --out out --vary 'platform.name=["=1+1", "a,\"b"]')x");
  const std::string csv = space.read("out/results.csv");
  check_contains(csv, ",'=1+1,");
  check_contains(csv, R"(,"a,""b",)");
}

}  // namespace
}  // namespace icsim::test
