#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "icsim/core/text_file.hpp"
#include "icsim/engine/roofline.hpp"
#include "icsim/software/software.hpp"

namespace icsim::fit {

/// A StepSample is a measured time of a model's step, or of a part of one, beside its simulation with the
/// bundled figures.
struct StepSample {
  struct Operator {
    Compute compute;
    std::size_t count = 0;
  };

  /// `set` is the row of the accuracy table that the sample counts in. `family` is the machine or model whose
  /// samples are held out of a fit together.
  std::string set;
  std::string family;
  std::string name;
  Seconds measured;
  Seconds predicted;
  Generation generation = Generation::hopper;
  Costs costs;
  Device gpu;
  Launch launch = Launch::graph;
  /// These are the operators of the last pipeline stage, and the part of the time that grows with them.
  std::vector<Operator> operators;
  Seconds computing;
  /// That stage's host launches this many layers, and its GPUs wait this long for communication.
  double launched_layers = 0;
  Seconds communicating;
  /// A sample counts less in the fit where software releases scatter widely, and not at all if its machine is
  /// not modelled. In the reported errors all samples count alike.
  double weight = 1;
  /// A sample that is neither a step nor part of one has its own function for its time under given figures.
  std::function<Seconds(const Costs&)> price;

  Seconds priced(const Costs& other) const;
};

/// Reads operators that ran beside copying thread blocks, and the rates of those blocks.
void add_overlaps(const TextFile& file, std::vector<StepSample>& samples);
/// Reads the measured training runs that used at most `most_gpus`.
void add_training_steps(const TextFile& file, std::size_t most_gpus, std::vector<StepSample>& samples);
void add_grouped_products(const TextFile& file, std::vector<StepSample>& samples);
void add_dispatches(const TextFile& file, std::vector<StepSample>& samples);
/// Reads one row of the table from DeepEP's README.
void add_published_dispatches(const std::vector<std::string>& cells, std::vector<StepSample>& samples);
/// Reads the folder's files of steps, operators and dispatches, and the two tables in its README.md.
std::vector<StepSample> simulate_steps(const std::filesystem::path& folder, std::size_t most_gpus);

using CostsByGeneration = std::map<Generation, Costs>;
CostsByGeneration fit_compute(const std::vector<StepSample>& samples);
/// Gives the text of stacks/compute.yaml.
std::string compute_yaml(CostsByGeneration fitted);

std::string step_accuracy_table(const std::vector<StepSample>& samples);
std::string step_held_out_table(const std::vector<StepSample>& samples);
std::string step_errors(const std::vector<StepSample>& samples);

}  // namespace icsim::fit
