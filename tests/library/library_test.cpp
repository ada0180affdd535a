#include "icsim/icsim.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

const std::string four_gpus = "stack: ideal\n" + star(4, "bandwidth: 10GB/s, payload: 1000B");

TEST_CASE("the library gives the command line's result, and a copy keeps its own changes") {
  const Simulation original = Simulation::load("hgx_h100_tp8");
  const Result result = Simulation(original).set("workload.parallel.tp", "4").run();
  const Workspace space;
  CHECK(result.json() == space.output_of("icsim hgx_h100_tp8 --set workload.parallel.tp=4 --json"));
  check_contains(space.output_of("icsim hgx_h100_tp8 --set workload.parallel.tp=4"),
                 split(result.summary(), '\n').at(2));
  CHECK(original.run().runs.at(0).textbook.value() == near(5.147e-3, 1e-3));
}

TEST_CASE("tasks that are built by hand wait for each other, and share links") {
  TaskGraph tasks;
  const TaskId compute = tasks.compute("compute", {0, 1, 2, 3}, Seconds(1e-3));
  // A ring on four ranks sends 2 x 3 / 4 of the size, which takes 3 ms.
  const TaskId sum =
      tasks.collective("sum", Op::all_reduce, {0, 1, 2, 3}, Bytes(20'000'000), {compute}, "ring");
  // Two senders share the receiver's link, which takes 2 ms.
  tasks.transfer("one", 0, 3, Bytes(10'000'000), {sum});
  const TaskId last = tasks.transfer("other", 1, 3, Bytes(10'000'000), {sum});
  for (const bool exact : {false, true}) {
    const Result result = Simulation::parse(four_gpus).run(tasks, {.exact = exact});
    const std::vector<PartResult>& parts = result.runs.at(0).parts;
    CHECK(parts.at(sum).name == "sum");
    CHECK(parts.at(sum).start.value() == near(1e-3));
    CHECK(parts.at(sum).finish.value() == near(4e-3, 1e-3));
    CHECK(parts.at(last).finish.value() == near(6e-3, 1e-3));
    CHECK(result.time().value() == near(6e-3, 1e-3));
    check_contains(result.summary(), "4 tasks");
    CHECK(json::parse(result.json())["runs"][0]["time_s"] == result.time().value());
  }
}

TEST_CASE("a collective that is built by hand takes as long as a scenario's, under NCCL") {
  const Simulation simulation =
      Simulation::parse("platform: hgx_h100\nworkload: {kind: collective, op: all_reduce, size: 64MiB}");
  TaskGraph tasks;
  tasks.collective("sum", Op::all_reduce, {0, 1, 2, 3, 4, 5, 6, 7}, Bytes(64 << 20));
  CHECK(simulation.run(tasks).time().value() == near(simulation.run().time().value(), 0.01));
}

TEST_CASE("the library names what is wrong") {
  const Simulation simulation = Simulation::parse(four_gpus);
  TaskGraph tasks;
  check_contains(error_of([&] { simulation.run(tasks); }), "no tasks");
  check_contains(error_of([&] { tasks.compute("early", {0}, Seconds(1), {0}); }), "has not been added");
  check_contains(error_of([&] { tasks.compute("twice", {0, 0}, Seconds(1)); }), "each named once");
  check_contains(error_of([&] { tasks.transfer("empty", 0, 1, Bytes()); }), "needs a size");
  tasks.transfer("far", 0, 4, Bytes(1));
  check_contains(error_of([&] { simulation.run(tasks); }), "uses GPU 4");
  check_contains(error_of([&] { Simulation::load("hgx_h100_tp8").set("workload.batc", "2").run(); }),
                 "batch");
  check_contains(error_of([&] { Simulation::parse("platform: [").run(); }), "scenario:1");
}

}  // namespace
}  // namespace icsim::test
