#include <fmt/format.h>

#include "support/program.hpp"

namespace icsim::test {
namespace {

/// Under 2 GiB of memory and a second of processor time.
void check_refused(const Workspace& space, const std::string& arguments, const std::string& message) {
  const Ended ended = space.run("ulimit -v 2097152 -t 1; icsim " + arguments);
  CHECK_MESSAGE(ended.status == 2, arguments);
  check_contains(ended.errors, message);
}

TEST_CASE("past each stated limit, icsim exits 2 within a second and 2 GiB") {
  const Workspace space;
  space.output_of(R"(
    truncate -s 3G huge.yaml
    head -c 1000000 /dev/zero | tr '\0' '[' > nested.yaml
    yes -- '- 1' | head -n 3000000 > long.yaml
    yes 1,1,1,1,1,1 | head -n 1000000 > wide.csv
    yes '' | head -n 20000000 > blank.log
    { echo 'a0: &a0 [x, x, x, x, x, x, x, x]'; for i in {1..12}; do a=*a$((i - 1)); echo "a$i: &a$i [$a, $a, $a, $a, $a, $a, $a, $a]"; done; } > aliases.yaml
    echo 'base: loop.yaml' > loop.yaml
    echo '{platform: hgx_h100, workload: {kind: collective, op: all_reduce, size: 1MB}}' > s.yaml)");
  check_refused(space, "huge.yaml", "64 MiB");
  check_refused(space, "nested.yaml", "nested more than 32");
  check_refused(space, "long.yaml", "2 million values");
  check_refused(space, "aliases.yaml", "2 million values");
  check_refused(space, "platform loop.yaml", "more than 16 platforms");
  check_refused(space, "s.yaml --set workload.matrix=wide.csv", "5 million cells");
  check_refused(space, "validate --platform hgx_h100 blank.log", "5 million lines");
  check_refused(space, "s.yaml --set nodes=25000", "600000 devices");
  check_refused(space, "s.yaml --set platform.devices.gpu.count=700000", "600000");
  check_refused(space, "s.yaml --set nodes=21000", "nodes=21000: a platform holds at most 600000 devices");
  check_refused(space, "s.yaml --set nodes=16384", "cannot join 4096 leaves");
  for (const char* lists : {"--exact", "--fidelity flow", "--set workload.skew=1",
                            "--set platform.cluster.network.switch.multipath=hash"})
    check_refused(space, std::string("s.yaml --set nodes=300 --set workload.op=all_to_all ") + lists, "2048");
  check_refused(
      space,
      "s.yaml --set 'workload={kind: llm, model: llama-3.1-405b, context: 16, phase: train, batch: 200000, "
      "parallel: {pp: 2, tp: 2, cp: 2}}'",
      "3 million operations");
  check_refused(space, "s.yaml --set workload.size=2000TiB", "1024 TiB");
  check_refused(space, "sweep s.yaml --vary workload.size=1..200+1 --vary nodes=1..200+1", "limit is 10000");
  check_refused(
      space, "s.yaml --set workload.size=1000TiB --set 'platform.scale.bandwidth={nvlink: 1e-6, pcie: 1e-6}'",
      "million simulated seconds");
  check_refused(space, "llama_70b_training --set workload.batch=16000000", "500,000");
  check_refused(space, "instances_deadline --set workload.requests.count=1e9", "5000000");
}

TEST_CASE("a full disk or a folder that cannot be made is a clear error, and earlier results stay whole") {
  const Workspace space;
  space.output_of("icsim credit_stall --out out && cp -r out before");
  // The result fits 100 KiB, and the page does not.
  const Ended full = space.run("ulimit -f 100; icsim hgx_h100_tp8 --out out");
  CHECK(full.status == 1);
  check_contains(full.errors, "cannot write 'out/");
  check_contains(full.output, "Step time");
  space.output_of("diff -r before out");
  check_contains(space.run("icsim credit_stall --out before/result.json/inside").errors,
                 "cannot write 'before/result.json/inside/");
}

}  // namespace

}  // namespace icsim::test
