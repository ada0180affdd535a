#include "icsim/core/workers.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace icsim {
namespace {

void check_call(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

JobOutcome attempt(const std::function<std::string()>& job) {
  try {
    return {ExitStatus::done, job()};
  } catch (const Error& error) {
    return {error.status(), error.what()};
  } catch (const std::bad_alloc&) {
    return {ExitStatus::failed, "the simulation ran out of memory"};
  } catch (const std::exception& error) {
    return {ExitStatus::failed, error.what()};
  }
}

[[noreturn]] void work(const std::function<std::string()>& job, int output, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const JobOutcome outcome = attempt(job);
  for (std::string_view rest = outcome.output; !rest.empty();) {
    const ssize_t written = write(output, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  // The worker skips exit handlers and leaves stream buffers unflushed, because they belong to the parent.
  _exit(static_cast<int>(outcome.status));
}

class Worker {
 public:
  Worker(std::size_t index, const std::function<std::string()>& job) : index_(index) {
    std::array<int, 2> ends{};
    check_call(pipe(ends.data()) == 0, "cannot start a worker");
    // Without this flush, a library in the worker could print the parent's buffered output a second time.
    static_cast<void>(std::fflush(nullptr));
    const pid_t parent = getpid();
    process_ = fork();
    if (process_ == 0) work(job, ends[1], parent);
    close(ends[1]);
    pipe_ = ends[0];
    if (process_ < 0) close(pipe_);
    check_call(process_ > 0, "cannot start a worker");
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(pipe_);
    if (process_ > 0) {
      kill(process_, SIGKILL);
      wait_for_exit();
    }
  }

  std::size_t index() const { return index_; }
  int pipe_end() const { return pipe_; }

  /// Reads some of the worker's output. It gives false once the worker has closed its end.
  bool read_some() {
    std::array<char, 1 << 16> block{};
    const ssize_t size = read(pipe_, block.data(), block.size());
    if (size > 0) output_.append(block.data(), static_cast<std::size_t>(size));
    return size > 0 || (size < 0 && errno == EINTR);
  }

  JobOutcome finish() {
    const int status = wait_for_exit();
    if (WIFSIGNALED(status)) {
      return {ExitStatus::failed,
              fmt::format("the simulation was ended by a signal: {}", strsignal(WTERMSIG(status)))};
    }
    return {static_cast<ExitStatus>(WEXITSTATUS(status)), std::move(output_)};
  }

 private:
  int wait_for_exit() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return status;
  }

  std::size_t index_;
  pid_t process_ = 0;
  int pipe_ = -1;
  std::string output_;
};

}  // namespace

void run_in_workers(std::size_t count, std::size_t workers,
                    const std::function<std::string(std::size_t)>& job,
                    const std::function<void(std::size_t, JobOutcome)>& finished) {
  std::list<Worker> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    for (; next < count && running.size() < workers; ++next) {
      running.emplace_back(next, [&job, next] { return job(next); });
    }
    std::vector<pollfd> pipes;
    for (const Worker& worker : running) pipes.push_back({worker.pipe_end(), POLLIN, 0});
    check_call(poll(pipes.data(), pipes.size(), -1) >= 0 || errno == EINTR, "cannot wait for the workers");
    auto worker = running.begin();
    for (const pollfd& polled : pipes) {
      if (polled.revents == 0 || worker->read_some()) {
        ++worker;
      } else {
        finished(worker->index(), worker->finish());
        worker = running.erase(worker);
      }
    }
  }
}

std::size_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

}  // namespace icsim
