#include <fmt/format.h>

#include "icsim/trace/replay_program.hpp"
#include "trace/written.hpp"

namespace icsim::test {
namespace {

constexpr std::int64_t megabyte = 1'000'000;
constexpr int nccl_stream = WrittenProfile::nccl_stream;

/// Four ranks compute for 1,000 µs, but rank 2 for 1,600. Then all reduce 4 MB in 300 µs, and compute for
/// 500.
void write_straggler(WrittenJob& job, const std::array<double, 4>& skews = {}) {
  for (int rank = 0; rank < 4; ++rank) {
    const double ready = rank == 2 ? 1600 : 1000;
    job.add(WrittenProfile(rank, 4, skews.at(rank))
                .compute(0, ready)
                .call("allreduce", ready, 1900 - ready, 4 * megabyte, {0, 1, 2, 3})
                .compute(1900, 500));
  }
}

TEST_CASE("a straggler is named, and the wait for it is not taken for transfer, whatever the clocks") {
  for (const auto& skews : {std::array<double, 4>{}, std::array<double, 4>{0, -7600, 3e6, 250}}) {
    WrittenJob job;
    write_straggler(job, skews);
    for (const Fabric& fabric : two_fabrics) {
      const double transfer = fabric.all_reduce(4e6, 4);
      const Simulated run = job.replay(fabric, 4);
      const ReplayResult& replay = replay_of(run);
      CHECK(microseconds(run.time) == near(2100 + transfer));
      CHECK(microseconds(replay.recorded_time.value_or(Seconds())) == near(2400));
      CHECK(replay.replayed.stragglers() == std::vector<std::size_t>{2});
      CHECK(microseconds(replay.replayed.ranks[2].caused_wait) == near(600));
      const RankTimes& first = replay.replayed.ranks[0];
      CHECK(microseconds(first.parts[RankTimes::compute]) == near(1500));
      CHECK(microseconds(first.parts[RankTimes::waiting]) == near(600));
      CHECK(microseconds(first.parts[RankTimes::transfer]) == near(transfer));
      CHECK(microseconds(replay.recorded.value_or(replay.replayed).ranks[0].parts[RankTimes::transfer]) ==
            near(300));
      CHECK(microseconds(run.split.total()) == near(microseconds(run.time)));
      CHECK(microseconds(job.replay(fabric, 4, {"workload.without=2"}).time) == near(1500 + transfer));
      CHECK(microseconds(job.replay(fabric, 4, {"workload.scale=0.5"}).time) == near(1050 + transfer));
      // A GPU at half speed is the straggler instead.
      const Simulated slowed = job.replay(fabric, 4, {"events=[{gpu: gpu1, speed: 0.5}]"});
      CHECK(microseconds(slowed.time) == near(3000 + transfer));
      CHECK(replay_of(slowed).replayed.stragglers() == std::vector<std::size_t>{1});
    }
  }
}

TEST_CASE(
    "a replayed collective takes what the same one takes alone, under the real stack and with packets") {
  WrittenJob job;
  write_straggler(job);
  for (const char* platform : {"hgx_h100", "pcie_8gpu"}) {
    const std::string start = fmt::format("platform: {}\n", platform);
    const Simulated alone =
        simulate(start + "launch: graph\nworkload: {kind: collective, op: all_reduce, size: 4MB, ranks: 4}");
    const Simulated run = simulate(start + job.workload());
    CHECK(microseconds(run.time) == near(2100 + microseconds(alone.time)));
    CHECK(sent_by_gpus(run) == sent_by_gpus(alone));
  }
}

TEST_CASE("a collective on a second stream is hidden by compute, until the fabric is too slow for that") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    job.add(WrittenProfile(rank, 2)
                .compute(0, 1000)
                .host_call("cudaStreamWaitEvent")
                .call("allreduce", 1000, 400, 4 * megabyte, {0, 1}, nccl_stream)
                .compute(1000, 1000)
                .host_call("cudaStreamWaitEvent")
                .compute(2000, 200));
  }
  for (const Fabric& fabric : two_fabrics) {
    const double transfer = fabric.all_reduce(4e6, 2);
    const Simulated run = job.replay(fabric, 2);
    CHECK(microseconds(run.time) == near(1200 + std::max(1000.0, transfer)));
    CHECK(microseconds(replay_of(run).replayed.mean().hidden_transfer) == near(std::min(1000.0, transfer)));
    CHECK(replay_of(run).replayed.stragglers().empty());
  }
  // The recorded kernels already shared their GPU with the collective.
  CHECK(simulate("platform: hgx_h100\n" + job.workload()).seconds() == near(2200e-6));
}

TEST_CASE("each of two process groups waits for its own ranks") {
  WrittenJob job;
  for (int rank = 0; rank < 4; ++rank) {
    const double ready = rank == 3 ? 900 : 200;
    const double paired = rank < 2 ? 300 : 1000;
    job.add(WrittenProfile(rank, 4, rank * 5000.0)
                .compute(0, ready)
                .call("allreduce", ready, paired - ready, (rank < 2 ? 8 : 2) * megabyte,
                      {rank / 2 * 2, rank / 2 * 2 + 1})
                .call("_allgather_base", paired, 1200 - paired, megabyte, {rank % 2, rank % 2 + 2})
                .compute(1200, 100));
  }
  for (const Fabric& fabric : two_fabrics) {
    const double paired = std::max(200 + fabric.all_reduce(8e6, 2), 900 + fabric.all_reduce(2e6, 2));
    CHECK(microseconds(job.replay(fabric, 4).time) == near(paired + fabric.send(1e6) + 100));
  }
}

/// Three stages pass two micro-batches on. Each computes for 1,000 µs, and a message was recorded at 100 µs.
void write_pipeline(WrittenJob& job, const std::vector<int>& stages) {
  for (const int rank : stages) {
    WrittenProfile profile(rank, 3, rank * -900.0);
    double now = 0;
    for (const double start : {rank * 1100.0, rank == 0 ? 1100.0 : rank * 1100.0 + 1200}) {
      if (rank > 0)
        profile.call("recv", now, start - now, 2 * megabyte, {0, 1, 2}, 7, {{"Src Rank", rank - 1}});
      profile.compute(start, 1000);
      now = start + 1000;
      const double sent = rank == 0 && start > 0 ? 200 : 100;
      if (rank < 2) profile.call("send", now, sent, 2 * megabyte, {0, 1, 2}, 7, {{"Dst Rank", rank + 1}});
      now += rank < 2 ? sent : 0;
    }
    job.add(profile);
  }
}

TEST_CASE("a pipeline's sends wait for their receivers, and need the files of both ends") {
  WrittenJob job;
  write_pipeline(job, {0, 1, 2});
  for (const Fabric& fabric : two_fabrics) {
    // The middle stage receives, computes and sends for each micro-batch.
    const Simulated run = job.replay(fabric, 3);
    CHECK(microseconds(run.time) == near(4000 + 4 * fabric.send(2e6)));
    CHECK(sent_by_gpus(run) == 8 * megabyte);
    CHECK(microseconds(replay_of(run).recorded_time.value_or(Seconds())) == near(4400));
  }
  check_contains(error_of([&] { job.replay(two_fabrics[0], 3, {"workload.without=1"}); }),
                 "no other rank is like it");
  WrittenJob last_stage;
  write_pipeline(last_stage, {2});
  const Simulated alone = last_stage.replay(two_fabrics[0], 3);
  CHECK(microseconds(alone.time) == near(4400));
  check_contains(remarks_of(alone), "give a file of each pipeline stage");
}

TEST_CASE("a batch of sends and receives is one kernel, whose messages run at once") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    WrittenProfile profile(rank, 2);
    profile.compute(0, 100);
    for (const auto& [name, key] : {std::pair("send", "Dst Rank"), std::pair("recv", "Src Rank")}) {
      profile.host_call("cudaGetDevice", 1)
          .around("record_param_comms", {{"Collective name", name},
                                         {key, 1 - rank},
                                         {"In msg nelems", 500'000},
                                         {"dtype", "Float"},
                                         {"Process Group Name", "0"},
                                         {"Process Group Ranks", "[0, 1]"}});
      profile.host_call("cudaGetDevice", 5);
    }
    job.add(
        profile.around("nccl:coalesced", {}).kernel("ncclDevKernel_SendRecv", 100, 300, 7).compute(400, 100));
  }
  for (const Fabric& fabric : two_fabrics)
    CHECK(microseconds(job.replay(fabric, 2).time) == near(200 + fabric.send(2e6)));
}

TEST_CASE("missing ranks are like the present ones, and load the network with their own groups") {
  WrittenJob job;
  job.add(WrittenProfile(0, 8)
              .compute(0, 100)
              .call("allreduce", 100, 5000, 4 * megabyte, {0, 1, 2, 3})
              .call("allreduce", 5100, 50, 2 * megabyte, {0, 4}));
  for (const Fabric& fabric : two_fabrics) {
    const Simulated run = job.replay(fabric, 8);
    CHECK(microseconds(run.time) == near(100 + fabric.all_reduce(4e6, 4) + fabric.all_reduce(2e6, 2)));
    CHECK(sent_by_gpus(run) == megabyte * 8 * (6 + 2));
    check_contains(remarks_of(run), "partial, with 1 of 8 ranks");
  }
}

TEST_CASE("a collective with no size keeps the time of its last rank, and the result says how much that is") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    const double ready = 300 + rank * 400;
    job.add(WrittenProfile(rank, 2).compute(0, ready).kernel("ncclKernel_AllReduce_RING_LL_Sum_float", ready,
                                                             1000 - ready, 7));
  }
  for (const Fabric& fabric : two_fabrics) {
    const Simulated run = job.replay(fabric, 2, {"workload.scale=0.5"});
    CHECK(microseconds(run.time) == near(350 + 300));
    CHECK(microseconds(replay_of(run).replayed.ranks[0].parts[RankTimes::not_simulated]) == near(300));
    check_contains(remarks_of(run), "300 µs of rank 0's communication, which is 30.0 % of the step");
    check_contains(remarks_of(run), "record_shapes=True");
  }
}

TEST_CASE("an uneven all-to-all sends each rank's splits") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    job.add(WrittenProfile(rank, 2).call("all_to_allv", 0, 100, 4 * megabyte, {0, 1}, 7,
                                         {{"In split size", rank == 0 ? "[100, 300]" : "[0, 400]"}}));
  }
  CHECK(microseconds(job.replay(two_fabrics[1], 2).time) == near(two_fabrics[1].send(3e6)));
}

TEST_CASE("splits that were cut short are estimated from what each rank receives") {
  // Each of four ranks sends 7 MB to rank 3 and 1 MB to each other, but the file shows only two splits.
  const auto add = [](WrittenJob& job, int rank) {
    job.add(WrittenProfile(rank, 4).call(
        "all_to_allv", 0, 100, 10 * megabyte, {0, 1, 2, 3}, 7,
        {{"In split size", "[1, 1, ...]"}, {"Out msg nelems", rank == 3 ? 14'000'000 : 2'000'000}}));
  };
  WrittenJob job;
  add(job, 3);
  CHECK(microseconds(job.replay(two_fabrics[1], 4).time) == near(two_fabrics[1].send(21e6)));
  for (int rank = 0; rank < 3; ++rank) add(job, rank);
  const Simulated run = job.replay(two_fabrics[1], 4);
  CHECK(microseconds(run.time) == near(two_fabrics[1].send(21e6)));
  check_contains(remarks_of(run), "are estimated");
}

TEST_CASE("a small send or broadcast that did not wait for its receiver neither waits nor moves the clocks") {
  for (const char* name : {"send", "broadcast"}) {
    // The sender takes 1,000 µs for each of five items, and the receiver 3,000.
    WrittenProfile sender(0, 2);
    WrittenProfile receiver(1, 2, 5e5);
    for (int i = 0; i < 5; ++i) {
      sender.compute(i * 1001, 1000).call(name, i * 1001 + 1000, 1, 8, {0, 1});
      const double taken = 1001 + i * 3001;
      receiver.call(name[0] == 's' ? "recv" : name, i == 0 ? 0 : taken - 1, i == 0 ? taken : 1, 8, {0, 1})
          .compute(taken, 3000);
    }
    WrittenJob job;
    job.add(sender.compute(5005, 11'000));
    job.add(receiver);
    const Simulated run = job.replay(two_fabrics[0], 2);
    CHECK(microseconds(replay_of(run).recorded_time.value_or(Seconds())) == near(16'005));
    CHECK(microseconds(run.time) == near(16'005, 1e-3));
  }
}

TEST_CASE(
    "kernels with no group or size are not matched across ranks whose clocks show that they did not meet") {
  WrittenJob job;
  for (int rank = 0; rank < 4; ++rank) {
    const double ready = rank < 2 ? 1000 : 2000;
    job.add(WrittenProfile(rank, 4)
                .compute(0, ready)
                .kernel("ncclDevKernel_AllReduce", ready, 100, 7)
                .compute(ready + 100, 3000 - ready));
  }
  const Simulated run = job.replay(two_fabrics[0], 4);
  CHECK(microseconds(run.time) == near(3100));
  CHECK(microseconds(replay_of(run).recorded_time.value_or(Seconds())) == near(3100));
}

TEST_CASE("the jitter of many like ranks names no straggler") {
  ReplayAccount account{std::vector<RankTimes>(512, {.parts = {Seconds(1)}})};
  for (std::size_t rank = 0; rank < 20; ++rank) account.ranks[rank * 7].caused_wait = Seconds(0.02);
  CHECK(account.stragglers().empty());
  account.ranks[5].caused_wait = Seconds(0.5);
  CHECK(account.stragglers() == std::vector<std::size_t>{5});
}

TEST_CASE("ranks that disagree are named") {
  const auto write = [](WrittenJob& job, const std::function<void(WrittenProfile&)>& second) {
    job.add(
        WrittenProfile(0, 2).call("allreduce", 0, 10, 1000, {0, 1}).call("allreduce", 10, 10, 2000, {0, 1}));
    WrittenProfile other(1, 2);
    second(other.call("allreduce", 0, 10, 1000, {0, 1}));
    job.add(other);
    return job.error(2);
  };
  std::array<WrittenJob, 4> jobs;
  check_contains(write(jobs[0], [](auto& /*rank*/) {}), "rank 0 has 2 collectives and rank 1 has 1");
  check_contains(
      write(jobs[1],
            [](auto& rank) {
              rank.call("allreduce", 10, 10, 4000, {0, 1});
            }),
      "collective 2 is all_reduce of 2,000 bytes on rank 0 and all_reduce of 4,000 bytes on rank 1");
  check_contains(write(jobs[2],
                       [](auto& rank) {
                         rank.call("allreduce", 10, 10, 2000, {0, 1}).call("send", 20, 5, 8, {0, 1});
                       }),
                 "rank 1 sends 1 message to rank 0, which receives 0");
  check_contains(write(jobs[3], [](auto& rank) { rank.file["distributedInfo"]["world_size"] = 4; }),
                 "a job of 4 ranks");
}

TEST_CASE("ranks that enter two collectives in opposite orders are a deadlock") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    WrittenProfile profile(rank, 2);
    for (int i = 0; i < 2; ++i)
      profile.call("allreduce", i * 10, 10, 1000, {0, 1}, 7, {{"Process Group Name", i == rank ? "a" : "b"}});
    job.add(profile);
  }
  const std::string message = job.error(2, ExitStatus::cannot_finish);
  for (const char* part : {"cycle", "waits for rank 0", "waits for rank 1"}) check_contains(message, part);
}

TEST_CASE("sequence numbers match recordings that begin at different collectives") {
  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    WrittenProfile profile(rank, 2, rank * 1e4);
    for (int i = rank; i < 3; ++i)
      profile.call("allreduce", i * 100, 100, (i + 1) * megabyte, {0, 1}, 7, {{"Seq", 40 + i}});
    job.add(profile);
  }
  const Fabric& fabric = two_fabrics[1];
  const Simulated run = job.replay(fabric, 2);
  CHECK(microseconds(run.time) == near(100 + fabric.all_reduce(2e6, 2) + fabric.all_reduce(3e6, 2)));
  check_contains(remarks_of(run), "The recording is cut: 1 call is missing");
}

TEST_CASE("traces run beside other workloads, and two on the same GPUs take turns") {
  WrittenJob job;
  write_straggler(job);
  const Fabric& fabric = two_fabrics[0];
  const std::string trace = fmt::format("kind: trace, files: '{}'", (job.folder() / "job").string());
  const auto run = [&](const std::string& second) {
    return simulate(
        fabric.yaml(8) +
        fmt::format("workload: {{kind: concurrent, workloads: [{{name: a, {0}}}, {{name: b, {0}, {1}}}]}}",
                    trace, second));
  };
  const double alone = 2100 + fabric.all_reduce(4e6, 4);
  const Simulated in_turn = run("after: a");
  CHECK(microseconds(in_turn.time) == near(2 * alone));
  CHECK(microseconds(in_turn.parts[1].replay.value_or(ReplayResult()).replayed.ranks.at(2).caused_wait) ==
        near(600));
  CHECK(microseconds(run("gpus: [gpu4..7], at: 1ms").time) == near(1000 + alone));
  CHECK(microseconds(run("at: 0s").time) > 2 * 2100);
}

TEST_CASE("joining the kernels of a long trace changes no time") {
  WrittenJob job;
  WrittenProfile profile(0, 2);
  double now = 0;
  for (int i = 0; i < 200; ++i) {
    const double duration = 5 + i * 37 % 60;
    profile.at(i * 30.0 - 2);
    now = std::max(now + 1, i * 30.0);
    i % 50 == 25 ? profile.call("allreduce", now, duration, megabyte, {0, 1})
                 : profile.compute(now, duration);
    now += duration;
  }
  job.add(profile);
  for (const double scale : {0.5, 1.0, 3.0}) {
    Scenario scenario =
        scenario_from(two_fabrics[1].yaml(2) + job.workload(), {fmt::format("workload.scale={}", scale)});
    const Seconds singly = run_scenario(scenario, {}).front().time;
    scenario.programs = {
        trace::replay_program(trace::load_job({job.folder() / "job/rank.0.json"}),
                              {.gpus = scenario.platform->gpus(), .scale = scale, .most_single_nodes = 10})};
    CHECK(scenario.programs.front().tasks.size() < 30);
    CHECK(run_scenario(scenario, {}).front().time.value() == near(singly.value(), 1e-9));
  }
}

}  // namespace

}  // namespace icsim::test
