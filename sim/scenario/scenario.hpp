#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "icsim/core/bundled.hpp"
#include "icsim/engine/engine.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// An override sets the value at a dotted path of the scenario.
struct Override {
  std::string key;
  Node value;
};

/// Reads KEY=VALUE. `flag` names the argument in messages.
Override parse_override(const std::string& assignment, std::string_view flag);

/// Holds a scenario file. It writes the platform out in place when needed, so that any value in it can be
/// set.
class ScenarioFile {
 public:
  explicit ScenarioFile(const std::filesystem::path& path);
  ScenarioFile(std::string name, Document document);

  void set(const Override& change);
  const std::string& name() const { return name_; }
  /// Gives the scenario after `changes`, with every file that it names written in place and no `sweep` map.
  Node resolved_with(std::vector<Override> changes) const;
  /// Gives the entries of the `sweep` map.
  std::vector<Override> sweep() const;

 private:
  void resolve_platform_once();

  std::string name_;
  Document document_;
  bool platform_is_resolved_ = false;
};

/// This is a scenario that has been checked and is ready to run.
struct Scenario {
  std::shared_ptr<const Platform> platform;
  Conditions conditions;
  /// There is one program for each run.
  std::vector<Program> programs;
  KneeRule knee;
};

Scenario read_scenario(const Node& resolved);

struct RunOptions {
  bool exact = false;
  /// If this is set, the last run records a timeline.
  bool timeline = false;
  std::size_t workers = 1;
  std::optional<Seconds> focus;
  /// These work as in RunSettings. `on_progress` is called in the workers, and `on_warning` once for all the
  /// runs.
  std::function<void(const Program&, double)> on_progress;
  std::function<void(const std::string&)> on_warning;
  bool textbook = true;
  WorkLimits limits;
};

/// Runs each program in a process of its own, and throws the first failure.
std::vector<RunResult> run_scenario(const Scenario& scenario, const RunOptions& options);

}  // namespace icsim
