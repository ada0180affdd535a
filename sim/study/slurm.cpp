#include "icsim/study/slurm.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "icsim/core/files.hpp"
#include "icsim/core/signals.hpp"
#include "icsim/core/subprocess.hpp"
#include "icsim/core/text.hpp"

namespace icsim {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Slurm's default MaxArraySize allows no more tasks. In a larger batch, each task takes several jobs.
constexpr std::size_t max_tasks = 1000;

volatile std::sig_atomic_t caught_signal = 0;

/// This holds back the signals that end the program until the array is cancelled, and then lets them act.
class DeferredSignals {
 public:
  DeferredSignals() = default;
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    handlers_.reset();
    if (caught_signal != 0) static_cast<void>(std::raise(caught_signal));
  }

 private:
  std::optional<StopHandlers> handlers_{std::in_place, [](int signal) { caught_signal = signal; }};
};

fs::path file_of(const fs::path& folder, std::size_t index, std::string_view kind) {
  return folder / fmt::format("{}.{}", index, kind);
}

/// A JobArray is one batch in Slurm's queue. Its destructor cancels whatever is left of the batch.
class JobArray {
 public:
  JobArray(const SlurmOptions& options, const PointStore& store, const Batch& batch)
      : store_(store), batch_(batch), scratch_(store.folder() / "slurm") {
    for (std::size_t i = 0; i < batch.size; ++i) {
      const Job job = batch.job(i);
      write_file(file_of(folder_, i, "job"), encode(job));
      waiting_[i] = job.key();
    }
    submit(options);
  }
  JobArray(const JobArray&) = delete;
  JobArray& operator=(const JobArray&) = delete;
  ~JobArray() {
    if (!waiting_.empty()) ask_slurm({"scancel", id_});
  }

  void wait() {
    // A shared file system can show a task's last file some seconds after the task has left the queue.
    constexpr auto grace = 8s;
    std::chrono::milliseconds since_left_queue{};
    for (auto pause = 100ms; !waiting_.empty() && since_left_queue < grace;
         pause = std::min(pause * 5 / 4, 5000ms)) {
      for (auto slept = 0ms; slept < pause && caught_signal == 0; slept += 50ms)
        std::this_thread::sleep_for(50ms);
      if (caught_signal != 0) throw Error(ExitStatus::failed, "interrupted");
      if (pause >= 1s && !is_queued()) since_left_queue += pause;
      collect();
    }
    for (const auto& [index, key] : waiting_)
      batch_.finished(index, {ExitStatus::failed, describe_loss(index)});
    waiting_.clear();
  }

 private:
  void submit(const SlurmOptions& options) {
    const fs::path script = folder_ / "task.sh";
    write_file(script, fmt::format("#!/bin/sh\nexec \"$1\" {} \"$2\" \"$SLURM_ARRAY_TASK_ID\"\n",
                                   slurm_task_command));
    std::vector<std::string> command{"sbatch", "--job-name=icsim"};
    std::ranges::copy(options.sbatch_arguments, std::back_inserter(command));
    command.insert(command.end(), {"--parsable",
                                   fmt::format("--array=0-{}{}", std::min(batch_.size, max_tasks) - 1,
                                               options.throttle ? fmt::format("%{}", *options.throttle) : ""),
                                   "--chdir=" + folder_.string(), "--output=%a.log", script.string(),
                                   fs::read_symlink("/proc/self/exe").string(), folder_.string()});
    const ProgramOutput output = run_subprocess(command);
    // The id is the line "123" or "123;cluster", among any warnings.
    for (const std::string& line : split(output.text, '\n')) {
      const std::vector<std::string> parts = split(line, ';');
      if (parts.front().empty() || parts.front().find_first_not_of("0123456789") != std::string::npos)
        continue;
      id_ = parts.front();
      cluster_ = parts.size() > 1 ? trimmed(parts[1]) : "";
    }
    if (output.succeeded && !id_.empty()) return;
    throw Error(ExitStatus::failed, "Slurm did not take the job array: " + one_line(output.text));
  }

  /// A job's number means something only on its own cluster. Variables such as SQUEUE_STATES and
  /// SCANCEL_PARTITION would add filters that hide the job, so the command runs without them.
  ProgramOutput ask_slurm(std::vector<std::string> command) const {
    if (!cluster_.empty()) command.insert(command.begin() + 1, "--clusters=" + cluster_);
    std::vector<std::string> whole{"env"};
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string name = split(*entry, '=').front();
      if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_"))
        whole.insert(whole.end(), {"-u", name});
    }
    whole.insert(whole.end(), command.begin(), command.end());
    return run_subprocess(whole);
  }

  /// Says whether the array is still in the queue. If the controller does not answer, the array is taken to
  /// be there.
  bool is_queued() const {
    const ProgramOutput output = ask_slurm({"squeue", "--noheader", "--format=%T", "--jobs=" + id_});
    // With a cluster named, squeue heads even an empty list with that name.
    const auto is_state = [](const std::string& line) {
      return !trimmed(line).empty() && !line.starts_with("CLUSTER:");
    };
    return output.succeeded ? std::ranges::any_of(split(output.text, '\n'), is_state)
                            : output.text.find("Invalid job id") == std::string::npos;
  }

  void collect() {
    std::erase_if(waiting_, [this](const auto& job) {
      if (std::optional<std::string> result = store_.load(job.second)) {
        batch_.finished(job.first, {ExitStatus::done, std::move(*result)});
        return true;
      }
      const fs::path failure = file_of(folder_, job.first, "failed");
      if (!fs::exists(failure)) return false;
      const std::string text = read_input_file(failure, {});
      batch_.finished(job.first, {static_cast<ExitStatus>(text.at(0) - '0'), text.substr(1)});
      return true;
    });
  }

  std::string describe_loss(std::size_t index) const {
    const fs::path log = file_of(folder_, index % max_tasks, "log");
    const std::string said = fs::exists(log) ? one_line(read_input_file(log, {})) : "";
    return fmt::format("Slurm task {}_{} ended without a result: {:.500}", id_, index % max_tasks,
                       said.empty() ? "it was cancelled, or its node cannot see the output folder" : said);
  }

  static std::string one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return printable(trimmed(text));
  }

  const PointStore& store_;
  const Batch& batch_;
  ScratchFolder scratch_;
  const fs::path& folder_ = scratch_.path();
  std::string id_;
  std::string cluster_;
  /// These are the keys of the jobs that have no outcome yet.
  std::map<std::size_t, std::string> waiting_;
};

}  // namespace

Executor slurm_executor(SlurmOptions options, PointStore store) {
  return [options = std::move(options), store = std::move(store)](const Batch& batch) {
    const DeferredSignals deferred;
    JobArray(options, store, batch).wait();
  };
}

void run_slurm_task(const fs::path& batch_folder, std::size_t task) {
  const auto file = [&](std::size_t nth, std::string_view kind) {
    return file_of(batch_folder, task + nth * max_tasks, kind);
  };
  Batch batch{.job = [&](std::size_t nth) { return decode_job(read_input_file(file(nth, "job"), {})); },
              .finished =
                  [&](std::size_t nth, const JobOutcome& outcome) {
                    if (outcome.status == ExitStatus::done) return;
                    write_file(file(nth, "failed"),
                               fmt::format("{}{}", static_cast<int>(outcome.status), outcome.output));
                  }};
  while (fs::exists(file(batch.size, "job"))) ++batch.size;
  local_executor(1, PointStore(batch_folder.parent_path()))(batch);
}

}  // namespace icsim
