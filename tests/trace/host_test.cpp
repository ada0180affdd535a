#include <deque>

#include <fmt/format.h>

#include "support/random_platform.hpp"
#include "trace/written.hpp"

// A profile does not say what each kernel waited for. These tests check what is inferred against a model of a
// host and its GPU that knows.
namespace icsim::test {
namespace {

/// All ranks run the same steps, but each computes at its own speed.
struct HostStep {
  enum Kind { compute, all_reduce, wait, think, synchronise } kind = compute;
  double amount = 0;
};

/// This model runs the steps as CUDA would, on a stream for compute and one for NCCL, and records them.
class ModelJob {
 public:
  static constexpr int ranks = 2;

  ModelJob(const std::vector<HostStep>& steps, const Fabric& fabric) {
    for (int rank = 0; rank < ranks; ++rank) profiles.emplace_back(rank, ranks, rank * 777.0);
    for (const HostStep& step : steps) {
      if (step.kind == HostStep::all_reduce) all_reduce(step.amount, fabric);
      for (int rank = 0; rank < ranks; ++rank) run(step, rank);
      if (step.kind == HostStep::wait) unawaited_.pop_front();
    }
  }

  std::vector<WrittenProfile> profiles;
  double end = 0;

 private:
  void all_reduce(double bytes, const Fabric& fabric) {
    std::array<double, ranks> starts{};
    for (int rank = 0; rank < ranks; ++rank)
      starts.at(rank) = std::max({host_.at(rank) + WrittenProfile::launch_time, stream_.at(rank), nccl_});
    nccl_ = unawaited_.emplace_back(std::ranges::max(starts) + fabric.all_reduce(bytes, ranks));
    end = std::max(end, nccl_);
    for (int rank = 0; rank < ranks; ++rank) {
      profiles[rank]
          .at(host_.at(rank))
          .host_call("cudaStreamWaitEvent")
          .call("allreduce", starts.at(rank), nccl_ - starts.at(rank), std::llround(bytes), {0, 1},
                WrittenProfile::nccl_stream);
      host_.at(rank) += WrittenProfile::launch_time + 1;
    }
  }

  void run(const HostStep& step, int rank) {
    double& host = host_.at(rank);
    double& stream = stream_.at(rank);
    WrittenProfile& profile = profiles[rank].at(host);
    if (step.kind == HostStep::think) host += step.amount;
    if (step.kind == HostStep::wait) {
      profile.host_call("cudaStreamWaitEvent");
      stream = std::max(stream, unawaited_.front());
      host += 1;
    } else if (step.kind == HostStep::synchronise) {
      profile.host_call("cudaStreamSynchronize", std::max(0.0, stream - host));
      host = std::max(host, stream) + 1;
    } else if (step.kind == HostStep::compute) {
      const double start = std::max(stream, host += WrittenProfile::launch_time);
      profile.compute(start, step.amount * (1 + rank * 0.2));
      end = std::max(end, stream = start + step.amount * (1 + rank * 0.2));
    }
  }

  std::array<double, ranks> host_{-WrittenProfile::launch_time, -WrittenProfile::launch_time};
  std::array<double, ranks> stream_{};
  double nccl_ = 0;
  std::deque<double> unawaited_;
};

std::vector<HostStep> random_steps(Dice& dice) {
  std::vector<HostStep> steps{{HostStep::compute, 200}, {HostStep::all_reduce, 1e6}};
  for (int unawaited = 1; steps.size() < 60;) {
    const int draw = dice.between(0, 19);
    if (draw < 8) {
      steps.push_back({HostStep::compute, 1.0 * dice.between(30, 900)});
    } else if (draw < 12) {
      steps.push_back({HostStep::all_reduce, 1e5 * dice.between(5, 80)});
      ++unawaited;
    } else if (draw < 16 && unawaited > 0) {
      steps.push_back({HostStep::wait});
      --unawaited;
    } else {
      steps.push_back({draw < 19 ? HostStep::think : HostStep::synchronise, 1.0 * dice.between(50, 1500)});
    }
  }
  return steps;
}

TEST_CASE("a job that was recorded on one fabric replays on another as it would have run there") {
  constexpr Fabric recorded_on{15, 1};
  for (unsigned seed = 0; seed < 40; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const std::vector<HostStep> steps = random_steps(dice);
    WrittenJob job;
    const ModelJob recorded(steps, recorded_on);
    for (const WrittenProfile& profile : recorded.profiles) job.add(profile);
    CHECK(microseconds(job.replay(recorded_on, 2).time) == near(recorded.end, 1e-4));
    for (const Fabric& fabric : two_fabrics)
      CHECK(microseconds(job.replay(fabric, 2).time) == near(ModelJob(steps, fabric).end, 0.005));
  }
}

TEST_CASE("the host's gaps stay when the fabric is faster, and the limit is the host") {
  WrittenJob job;
  job.add(WrittenProfile(0, 2)
              .at(-2)
              .compute(0, 100)
              .call("allreduce", 100, 400, 1'000'000, {0, 1})
              .at(4998)
              .compute(5000, 100));
  const Simulated run = job.replay(two_fabrics[0], 2);
  CHECK(microseconds(run.time) == near(5100));
  CHECK(run.limit.kind == Limit::Kind::host);
  CHECK(run.split[Activity::wire] == Seconds());
  CHECK(microseconds(job.replay(two_fabrics[0], 2, {"workload.host_scale=0.5"}).time) == near(2600));
}

TEST_CASE("a host that waits for room in the driver's queue does not hold back faster kernels") {
  constexpr int kernels = 2000;
  constexpr int queue = 1021;
  WrittenJob job;
  WrittenProfile profile(0, 1);
  profile.at(-2);
  for (int i = 0; i < kernels; ++i) profile.compute(i * 100.0, 100);
  double host = -2;
  for (int i = 0; i < kernels; ++i) {
    json& launch = profile.file["traceEvents"][std::size_t{2} * i];
    const double end = std::max(host + 2, (i - queue + 1) * 100.0 + 1);
    launch["ts"] = launch["ts"].get<double>() + host - (2.0 * i - 2);
    launch["dur"] = end - std::exchange(host, end);
  }
  job.add(profile);
  for (const double scale : {0.1, 0.5, 1.0, 2.0})
    CHECK(microseconds(job.replay(two_fabrics[0], 1, {fmt::format("workload.scale={}", scale)}).time) ==
          near(kernels * 100 * scale, 1e-3));
}

TEST_CASE("a host that polls for its collectives, and a trace without launches, follow the collectives") {
  for (const bool has_launches : {true, false}) {
    WrittenProfile profile(0, 2);
    for (const double start : {0.0, 1000.0, 2000.0})
      profile.at(start - 5)
          .compute(start, 400)
          .at(start + 395)
          .call("allreduce", start + 400, 600, 1'000'000, {0, 1}, 20);
    json& events = profile.file["traceEvents"];
    for (std::size_t i = 0; i < events.size() && !has_launches; ++i) events.erase(i);
    WrittenJob job;
    job.add(profile);
    for (const Fabric& fabric : two_fabrics)
      CHECK(microseconds(job.replay(fabric, 2).time) == near(3 * (400 + fabric.all_reduce(1e6, 2))));
  }
}

TEST_CASE("NCCL's own waits, and those for a side stream, are not taken for waits on a collective") {
  WrittenProfile profile(0, 2);
  const auto order_streams = [&] {
    profile.host_call("cudaEventRecord", 1).host_call("cudaStreamWaitEvent", 1);
  };
  profile.compute(0, 100);
  order_streams();
  profile.call("allreduce", 100, 50, 4'000'000, {0, 1}, 20);
  order_streams();
  profile.host_call("cudaEventRecord", 1).compute(100, 1000).compute(0, 10, 9);
  order_streams();
  profile.compute(1100, 3000).host_call("cudaStreamWaitEvent").compute(4100, 100);
  WrittenJob job;
  job.add(profile);
  // The all-reduce takes 2 ms on this fabric, and stays hidden.
  CHECK(microseconds(job.replay(two_fabrics[1], 2).time) == near(4200));
}

TEST_CASE("kernels that overlap on two streams keep their times") {
  WrittenJob job;
  job.add(WrittenProfile(0, 1).at(-2).compute(0, 1000).at(98).compute(100, 700, 9).compute(1000, 100));
  const Simulated run = job.replay(two_fabrics[0], 1);
  CHECK(microseconds(run.time) == near(1100));
  CHECK(microseconds(replay_of(run).ranks[0].compute) == near(1800));
}

}  // namespace

}  // namespace icsim::test
