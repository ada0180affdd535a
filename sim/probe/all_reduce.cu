#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <thread>

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "all_reduce.hpp"
#include "cuda_calls.cuh"
#include "shared_library.hpp"

namespace icsim::probe {
namespace {

// This type and the two constants match those of nccl.h.
struct UniqueId {
  std::array<unsigned char, 128> bytes;
};
constexpr int nccl_float = 7;
constexpr int nccl_sum = 0;

/// A rank ends itself after this many seconds, in case it hangs.
constexpr unsigned seconds_allowed = 45;
/// A rank exits with the first status if its sums are wrong. It exits with the second if it could not set
/// NCCL up, which is no sign of a faulty machine.
constexpr int status_wrong_sum = 3;
constexpr int status_no_start = 4;

const SharedLibrary& nccl() {
  static const SharedLibrary library("libnccl.so.2");
  return library;
}

void check_nccl(int status, const char* function) {
  if (status != 0)
    throw Unavailable(std::string(function) + ": " +
                      nccl().find<const char*(int)>("ncclGetErrorString")(status));
}

pid_t start_rank(std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t process = 0;
  if (posix_spawn(&process, "/proc/self/exe", nullptr, nullptr, pointers.data(), environ) != 0)
    throw Unavailable("cannot start a process for each GPU");
  return process;
}

std::string describe_end(int status) {
  if (WIFSIGNALED(status))
    return WTERMSIG(status) == SIGALRM ? "hung"
                                       : std::string("ended by a signal: ") + strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == status_wrong_sum ? "got wrong sums" : "failed; NCCL_DEBUG=WARN may say why";
}

/// Gives each rank's status. Once one has failed the others would wait for it, so they get a moment to fail
/// by themselves, and are then ended and not counted.
std::vector<int> wait_for(std::vector<pid_t> ranks) {
  constexpr int moments_of_grace = 50;
  std::vector<int> statuses(ranks.size());
  int moments_since_failure = 0;
  for (std::size_t left = ranks.size(); left > 0;
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    moments_since_failure += *std::max_element(statuses.begin(), statuses.end()) != 0 ? 1 : 0;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (ranks[i] == 0) continue;
      const bool ends_it = moments_since_failure > moments_of_grace;
      if (ends_it) kill(ranks[i], SIGKILL);
      if (waitpid(ranks[i], ends_it ? nullptr : &statuses[i], WNOHANG) == 0) continue;
      ranks[i] = 0;
      --left;
    }
  }
  return statuses;
}

__global__ void find_wrong_sums(const float* values, std::size_t count, float expected, unsigned* is_wrong) {
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::size_t{gridDim.x} * blockDim.x) {
    if (values[i] != expected) *is_wrong = 1;
  }
}

/// A Rank is one process's part in the all-reduce. Rank r gives r + 1 in every element, so a lost or doubled
/// share shows.
class Rank {
 public:
  Rank(int gpu, int rank, int ranks, const UniqueId& id, ByteCount most) : ranks_(ranks) {
    check(cudaSetDevice(gpu), "cudaSetDevice");
    check_nccl(nccl().call("ncclCommInitRank", &communicator_, ranks, id, rank), "ncclCommInitRank");
    const std::vector<float> own(most / sizeof(float), static_cast<float>(rank + 1));
    for (float** buffer : {&source_, &target_}) check(cudaMalloc(buffer, most), "cudaMalloc");
    check(cudaMallocHost(&wrong_, sizeof(unsigned)), "cudaMallocHost");
    check(cudaMemcpy(source_, own.data(), most, cudaMemcpyHostToDevice), "cudaMemcpy");
    watch_.emplace();
  }

  std::vector<Seconds> time(ByteCount size, std::size_t repeats) const {
    const std::size_t count = size / sizeof(float);
    const int in_batch = count > (1U << 22) ? 3 : 20;
    auto* all_reduce =
        nccl().find<int(const void*, void*, std::size_t, int, int, void*, cudaStream_t)>("ncclAllReduce");
    const auto queue = [&](int times) {
      for (; times > 0; --times)
        check_nccl(all_reduce(source_, target_, count, nccl_float, nccl_sum, communicator_, watch_->stream),
                   "ncclAllReduce");
    };
    check(cudaMemset(target_, 0, size), "cudaMemset");
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    std::vector<Seconds> times(repeats);
    for (Seconds& time : times) {
      // Two untimed runs warm up, and bring the ranks into step.
      queue(2);
      watch_->start();
      queue(in_batch);
      time = watch_->stop() / in_batch;
    }
    return times;
  }

  bool has_right_sums(ByteCount size) const {
    *wrong_ = 0;
    find_wrong_sums<<<256, 256>>>(target_, size / sizeof(float),
                                  static_cast<float>(ranks_ * (ranks_ + 1) / 2), wrong_);
    check(cudaDeviceSynchronize(), "checking the sums");
    return *wrong_ == 0;
  }

  void close() const { check_nccl(nccl().call("ncclCommDestroy", communicator_), "ncclCommDestroy"); }

 private:
  int ranks_;
  void* communicator_ = nullptr;
  float* source_ = nullptr;
  float* target_ = nullptr;
  unsigned* wrong_ = nullptr;
  std::optional<Stopwatch> watch_;
};

}  // namespace

AllReduce run_ranks(const std::vector<int>& gpus, const std::vector<ByteCount>& sizes, int repeats) {
  UniqueId id{};
  check_nccl(nccl().call("ncclGetUniqueId", &id), "ncclGetUniqueId");
  std::string id_text;
  for (const unsigned char byte : id.bytes) id_text += std::to_string(byte) + ' ';
  // The times come back in a file, because NCCL's own messages go to standard output.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> results(std::tmpfile(), std::fclose);
  if (!results) throw Unavailable("cannot make a temporary file");

  std::vector<pid_t> ranks;
  for (const int gpu : gpus) {
    std::vector<std::string> arguments{"icsim-probe",
                                       rank_flag,
                                       std::to_string(gpu),
                                       std::to_string(ranks.size()),
                                       std::to_string(gpus.size()),
                                       id_text,
                                       std::to_string(fileno(results.get())),
                                       std::to_string(repeats)};
    for (const ByteCount size : sizes) arguments.push_back(std::to_string(size));
    ranks.push_back(start_rank(arguments));
  }
  const std::vector<int> statuses = wait_for(ranks);

  AllReduce run;
  std::rewind(results.get());
  for (std::vector<Seconds> each(repeats);
       std::fread(each.data(), sizeof(Seconds), each.size(), results.get()) == each.size();)
    run.times.push_back(each);
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    const std::string rank = "the rank on GPU " + std::to_string(gpus[i]);
    if (WIFEXITED(statuses[i]) && WEXITSTATUS(statuses[i]) == status_no_start)
      throw Unavailable(rank + " could not set NCCL up; NCCL_DEBUG=WARN may say why");
    if (statuses[i] != 0) run.faults.push_back(rank + ' ' + describe_end(statuses[i]));
  }
  return run;
}

int run_rank(const std::vector<std::string>& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(seconds_allowed);
  const int rank = std::stoi(arguments.at(1));
  UniqueId id{};
  std::istringstream id_text(arguments.at(3));
  for (unsigned char& byte : id.bytes) {
    int value = 0;
    id_text >> value;
    byte = static_cast<unsigned char>(value);
  }
  std::optional<Rank> own;
  try {
    own.emplace(std::stoi(arguments.at(0)), rank, std::stoi(arguments.at(2)), id,
                std::stoul(arguments.back()));
  } catch (const Unavailable& failure) {
    std::fprintf(stderr, "icsim-probe: %s\n", failure.what());
    return status_no_start;
  }
  for (std::size_t i = 6; i < arguments.size(); ++i) {
    const ByteCount size = std::stoul(arguments[i]);
    const std::vector<Seconds> times = own->time(size, std::stoul(arguments.at(5)));
    if (!own->has_right_sums(size)) return status_wrong_sum;
    if (rank == 0 && write(std::stoi(arguments.at(4)), times.data(), times.size() * sizeof(Seconds)) < 0)
      throw Unavailable("cannot pass on the times");
  }
  own->close();
  return 0;
}

}  // namespace icsim::probe
