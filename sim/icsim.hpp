// This is the one header that a program needs in order to use icsim as a library. docs/library.md lists what
// it promises.
//
//   icsim::Simulation simulation = icsim::Simulation::load("hgx_h100_tp8");
//   const icsim::Result result = simulation.set("workload.parallel.tp", "4").run();
//   std::cout << result.summary();
//
// Everything here throws icsim::Error, whose message and status are those of the command line.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "icsim/core/error.hpp"
#include "icsim/core/text.hpp"
#include "icsim/platform/platform.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

/// This is what a simulation gave: one run, or one for each size of a collective.
struct Result {
  std::string name;
  /// The runs name links by their numbers in this platform.
  std::shared_ptr<const Platform> platform;
  std::vector<RunResult> runs;

  /// Gives the simulated time of the last run.
  Seconds time() const { return runs.back().time; }
  /// Gives the text that the command line prints.
  std::string summary() const;
  /// Gives the content of result.json.
  std::string json() const;
};

/// This is a workload written by hand, as tasks that wait for each other. GPUs are numbered as ranks, from 0.
/// Each method adds a task that starts once those in `after` have ended, and returns its number. The result's
/// `parts` have each task's start and finish under that number.
class TaskGraph {
 public:
  using Gpus = std::vector<std::size_t>;
  using Tasks = std::vector<TaskId>;

  /// Each of the GPUs computes for this long.
  TaskId compute(std::string name, Gpus gpus, Seconds time, Tasks after = {});
  /// The data crosses the fabric with no software around it.
  TaskId transfer(std::string name, std::size_t from, std::size_t to, Bytes size, Tasks after = {});
  /// The scenario's stack runs the collective. `size` has the meaning that nccl-tests gives it.
  TaskId collective(std::string name, Op op, Gpus gpus, Bytes size, Tasks after = {},
                    std::string algorithm = "auto");

  /// Gives the tasks as the engine takes them, on this platform's GPUs.
  Program program_for(const Platform& platform) const;

 private:
  TaskId add(Task task);
  GroupId group_of(Gpus gpus, const std::string& task);

  /// Its groups and transfers hold ranks, until program_for() turns them into devices.
  Program program_;
};

/// These are the flags of the command line.
struct SimulationOptions {
  /// Every packet is moved, with no shortcut.
  bool exact = false;
  /// The limit is named from the run alone, with no trial runs to measure it.
  bool infer_limit = false;
};

/// This is a scenario and the changes that were set on it. A copy is independent of the original. Each run is
/// a forked process, because SimGrid starts only once in a process, so call `run` from a program with one
/// thread.
class Simulation {
 public:
  /// Takes the name of a bundled scenario, or the path of a scenario or a trace.
  static Simulation load(const std::filesystem::path& scenario);
  /// Takes a scenario as YAML. Paths in it start at the working folder.
  static Simulation parse(const std::string& yaml);

  /// Changes one value, as `--set key=value` does.
  Simulation& set(const std::string& key, const std::string& value);

  /// Runs the scenario's workload.
  Result run(const SimulationOptions& options = {}) const;
  /// Runs the tasks with the scenario's platform, stack and events. The scenario needs no workload, and the
  /// limit is always inferred.
  Result run(const TaskGraph& tasks, const SimulationOptions& options = {}) const;

 private:
  struct Source;
  explicit Simulation(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  std::shared_ptr<const Source> source_;
};

}  // namespace icsim
