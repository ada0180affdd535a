#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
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

// As in nccl.h.
struct UniqueId {
  std::array<unsigned char, 128> bytes;
};
constexpr int nccl_float = 7;
constexpr int nccl_sum = 0;

/// A rank that hangs ends itself.
constexpr unsigned seconds_allowed = 45;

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
  return posix_spawn(&process, "/proc/self/exe", nullptr, nullptr, pointers.data(), environ) == 0 ? process
                                                                                                  : 0;
}

/// Once one has failed, the others would wait for it.
bool all_succeed(std::vector<pid_t> running) {
  bool succeeded = std::count(running.begin(), running.end(), 0) == 0;
  running.erase(std::remove(running.begin(), running.end(), 0), running.end());
  for (; !running.empty(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const auto has_ended = [&](pid_t process) {
      if (!succeeded) kill(process, SIGKILL);
      int status = 0;
      const bool ended = waitpid(process, &status, WNOHANG) != 0;
      succeeded = succeeded && status == 0;
      return ended;
    };
    running.erase(std::remove_if(running.begin(), running.end(), has_ended), running.end());
  }
  return succeeded;
}

}  // namespace

std::vector<std::vector<Seconds>> run_ranks(int gpus, const std::vector<ByteCount>& sizes, int repeats) {
  UniqueId id{};
  check_nccl(nccl().call("ncclGetUniqueId", &id), "ncclGetUniqueId");
  std::string id_text;
  for (const unsigned char byte : id.bytes) id_text += std::to_string(byte) + ' ';
  // Not standard output, which NCCL's own messages go to.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> results(std::tmpfile(), std::fclose);
  if (!results) throw Unavailable("cannot make a temporary file");

  std::vector<pid_t> ranks;
  for (int rank = 0; rank < gpus; ++rank) {
    std::vector<std::string> arguments{
        "icsim-probe",          rank_flag, std::to_string(rank),
        std::to_string(gpus),   id_text,   std::to_string(fileno(results.get())),
        std::to_string(repeats)};
    for (const ByteCount size : sizes) arguments.push_back(std::to_string(size));
    ranks.push_back(start_rank(arguments));
  }
  const bool succeeded = all_succeed(ranks);

  std::rewind(results.get());
  std::vector<std::vector<Seconds>> times;
  for (std::vector<Seconds> each(repeats);
       std::fread(each.data(), sizeof(Seconds), each.size(), results.get()) == each.size();)
    times.push_back(each);
  if (!succeeded && times.empty()) throw Unavailable("a rank failed or hung; NCCL_DEBUG=WARN may say why");
  return times;
}

void run_rank(const std::vector<std::string>& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(seconds_allowed);
  const int rank = std::stoi(arguments.at(0));
  const int ranks = std::stoi(arguments.at(1));
  UniqueId id{};
  std::istringstream id_text(arguments.at(2));
  for (unsigned char& byte : id.bytes) {
    int value = 0;
    id_text >> value;
    byte = static_cast<unsigned char>(value);
  }
  const int results = std::stoi(arguments.at(3));

  check(cudaSetDevice(rank), "cudaSetDevice");
  void* communicator = nullptr;
  check_nccl(nccl().call("ncclCommInitRank", &communicator, ranks, id, rank), "ncclCommInitRank");
  const std::vector<float> ones(std::stoul(arguments.back()) / sizeof(float), 1);
  float* source = nullptr;
  float* target = nullptr;
  check(cudaMalloc(&source, ones.size() * sizeof(float)), "cudaMalloc");
  check(cudaMalloc(&target, ones.size() * sizeof(float)), "cudaMalloc");
  check(cudaMemcpy(source, ones.data(), ones.size() * sizeof(float), cudaMemcpyHostToDevice), "cudaMemcpy");
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");

  const Stopwatch watch;
  auto* all_reduce =
      nccl().find<int(const void*, void*, std::size_t, int, int, void*, cudaStream_t)>("ncclAllReduce");
  for (std::size_t i = 5; i < arguments.size(); ++i) {
    const std::size_t count = std::stoul(arguments[i]) / sizeof(float);
    const int in_batch = count > (1U << 22) ? 3 : 20;
    const auto queue = [&](int times) {
      for (; times > 0; --times)
        check_nccl(all_reduce(source, target, count, nccl_float, nccl_sum, communicator, watch.stream),
                   "ncclAllReduce");
    };
    std::vector<Seconds> times(std::stoul(arguments.at(4)));
    for (Seconds& time : times) {
      // Warms up, and brings the ranks into step.
      queue(2);
      watch.start();
      queue(in_batch);
      time = watch.stop() / in_batch;
    }
    float last = 0;
    check(cudaMemcpy(&last, target + count - 1, sizeof last, cudaMemcpyDeviceToHost), "cudaMemcpy");
    if (last != static_cast<float>(ranks)) throw Unavailable("the all-reduce gave a wrong sum");
    if (rank == 0 && write(results, times.data(), times.size() * sizeof(Seconds)) < 0)
      throw Unavailable("cannot pass on the times");
  }
  check_nccl(nccl().call("ncclCommDestroy", communicator), "ncclCommDestroy");
}

}  // namespace icsim::probe
