#include "support/program.hpp"

namespace icsim::test {
namespace {

const std::string sweep = "icsim sweep scenarios/buffer_vs_bdp.yaml ";
const std::string endless = sweep + "--slurm --exact --set sweep= --vary workload.transfers.0.size=1KB,90GB ";

TEST_CASE("Slurm gives the same files as local workers, and gets the partition and account") {
  const Workspace space;
  space.output_of(sweep + "--out local");
  space.output_of(sweep + "--slurm --partition study --account fabric --out 'a folder; $(x)'");
  for (const std::string file : {"/result.json", "/results.csv", "/report.html"}) {
    CHECK((space.read("local" + file) == space.read("a folder; $(x)" + file)));
  }
  check_contains(space.output_of("squeue --states=all --noheader --format='%P %a %T'"),
                 "study fabric COMPLETED");
}

TEST_CASE("a job on another cluster is watched and cancelled there, whatever the environment filters") {
  const Workspace space;
  space.write("sbatch", "#!/bin/sh\necho '77;far'\n");
  space.write("squeue", "#!/bin/sh\necho \"$*$SQUEUE_STATES\" > asked\necho 'CLUSTER: far'\necho PENDING\n");
  space.write("scancel", "#!/bin/sh\necho \"$*$SCANCEL_PARTITION\" > cancelled\n");
  space.output_of(
      "chmod +x sbatch squeue scancel; set -m; PATH=$PWD:$PATH SQUEUE_STATES=R SCANCEL_PARTITION=p " + sweep +
      "--slurm --out out & until [ -s asked ]; do sleep 0.1; done; kill -INT $!; wait");
  CHECK(space.read("asked") == "--clusters=far --noheader --format=%T --jobs=77\n");
  CHECK(space.read("cancelled") == "--clusters=far 77\n");
}

TEST_CASE("a refusal by sbatch is passed on, and --json leaves no files") {
  const Workspace space;
  const Ended ended = space.run(sweep + "--slurm --partition nowhere --json");
  CHECK(ended.status == 1);
  check_contains(ended.errors, "nvalid partition");
  CHECK(space.output_of("ls -A | grep -c icsim || true") == "0\n");
}

TEST_CASE("a cancelled task fails its point alone") {
  const Workspace space;
  const Ended ended = space.run(
      endless + "--out out & until ls out/points/*.point; do sleep 0.1; done; scancel --me; wait $!");
  CHECK(ended.status == 1);
  check_contains(ended.errors, "ended without a result");
  CHECK(json::parse(space.read("out/result.json"))["runs"].size() == 1);
}

TEST_CASE("an interrupt cancels the array") {
  const Workspace space;
  CHECK(space
            .output_of("set -m; " + endless + R"(--out out &
    until ls out/points/*.point >/dev/null; do sleep 0.1; done; kill -INT $!; wait
    squeue --noheader --states=pending,running)")
            .empty());
}

}  // namespace
}  // namespace icsim::test
