#pragma once

#include <map>

#include "icsim/program/study_result.hpp"
#include "icsim/scenario/scenario.hpp"
#include "icsim/study/executor.hpp"

namespace icsim {

using Changes = std::vector<Override>;

struct RunnerSetup {
  Executor executor;
  /// The runner looks for earlier results in this store.
  std::optional<PointStore> store;
  bool exact = false;
  std::function<void(std::string_view stage, std::size_t done, std::size_t total)> on_progress;
  /// A study may use this many processes of this machine for work of its own.
  std::size_t workers = 1;
};

/// A TrialRunner runs variants of one scenario. It reuses a saved result wherever it has one.
class TrialRunner {
 public:
  /// `common` changes apply to every variant.
  TrialRunner(ScenarioFile file, Changes common, RunnerSetup setup)
      : file_(std::move(file)), common_(std::move(common)), setup_(std::move(setup)) {}

  /// Gives a trial for each variant. A variant that fails, even for bad input, does not affect the others.
  std::vector<Trial> run(std::string_view stage, const std::vector<Changes>& variants);
  Node resolve(const Changes& changes) const;
  /// Gives the change that multiplies one factor of the platform's `scale` in a variant.
  Override rescale(const Changes& variant, const std::vector<std::string>& path, double factor) const;

  const Changes& common() const { return common_; }
  std::size_t workers() const { return setup_.workers; }
  std::size_t runs_reused() const { return runs_reused_; }

 private:
  ScenarioFile file_;
  Changes common_;
  RunnerSetup setup_;
  std::size_t runs_reused_ = 0;
};

/// Gives `changes` with one more, which replaces any change of the same key.
Changes with(Changes changes, Override change);
/// Builds a change that a study makes by itself, as opposed to one that the user gave.
Override change_to(const std::string& key, const std::string& value);

// Release 0.1.0 had these names.
using Lab = TrialRunner;
using LabSetup = RunnerSetup;

}  // namespace icsim
