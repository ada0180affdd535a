// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "icsim/import/words.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

/// Gives the value that a line gives a variable, as in "export NAME=value" or in one of NCCL's messages.
std::optional<std::string> setting_in(std::string_view line, const std::string& name);

/// A CommandLine gathers what is said about a test by the commands and variables that people paste with its
/// output. The tool's own lines outrank it.
class CommandLine {
 public:
  void read(const std::string& line);
  /// Fills in what a curve lacks. It also turns the curve's `devices` from CUDA's numbers into positions in
  /// the node.
  void apply_to(Curve& curve) const;

 private:
  void read_variables(const std::string& line, const Words& words);
  void read_option(const std::string& name, const std::string& value);
  std::size_t nodes_of(std::size_t processes) const;

  /// This is the launcher, such as mpirun, whose command continues from the previous line.
  std::string launcher_;
  bool is_past_program_ = false;
  std::size_t processes_ = 0;
  std::size_t processes_on_node_ = 0;
  std::size_t gpus_ = 1;
  std::size_t threads_ = 1;
  std::size_t nodes_ = 0;
  /// These are the slots of each host. An entry is 0 where the command gives none.
  std::vector<std::size_t> slots_;
  std::vector<std::size_t> visible_;
  std::string hcas_;
  bool is_visible_to_one_ = false;
  /// These variables of NCCL slow the test down.
  std::map<std::string, std::string> limits_;
};

}  // namespace icsim
