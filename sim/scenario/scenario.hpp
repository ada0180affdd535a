#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "icsim/core/bundled.hpp"
#include "icsim/engine/engine.hpp"
#include "icsim/program/study_result.hpp"

namespace icsim {

/// A value for a dotted path of the scenario.
struct Override {
  std::string key;
  Node value;
};

/// Reads KEY=VALUE. `flag` names the argument in messages.
Override parse_override(const std::string& assignment, std::string_view flag);

/// A scenario file with its platform written out in place, so that any value in it can be set.
class ScenarioFile {
 public:
  explicit ScenarioFile(const std::filesystem::path& path);
  ScenarioFile(std::string name, Document document);

  void set(const Override& change);
  const std::string& name() const { return name_; }
  /// The scenario after `changes`, with every file that it names written in place and no `sweep` map.
  Node resolved_with(std::vector<Override> changes) const;
  /// The entries of the `sweep` map.
  std::vector<Override> sweep() const;

 private:
  void resolve_platform_once();

  std::string name_;
  Document document_;
  bool platform_is_resolved_ = false;
};

/// A scenario, checked and ready to run.
struct Scenario {
  std::shared_ptr<const Platform> platform;
  Conditions conditions;
  /// One for each run.
  std::vector<Program> programs;
  KneeRule knee;
};

Scenario read_scenario(const Node& resolved);

struct RunOptions {
  bool exact = false;
  /// Of the last run.
  bool timeline = false;
  std::size_t workers = 1;
  std::optional<Seconds> focus;
  /// As in RunSettings. The first is called in the workers, and the second once for all the runs.
  std::function<void(const Program&, double)> on_progress;
  std::function<void(const std::string&)> on_warning;
  bool textbook = true;
  WorkLimits limits;
};

/// Runs each program in a process of its own, and throws the first failure.
std::vector<RunResult> run_scenario(const Scenario& scenario, const RunOptions& options);

}  // namespace icsim
