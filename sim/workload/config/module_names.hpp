// This header is internal: it may change in any release.
#pragma once

#include <map>
#include <optional>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "icsim/core/node.hpp"

namespace icsim::config {

/// This is a list of a checkpoint's modules, in the form that quantisers write. An entry is a regular
/// expression after "re:", a pattern with *, or a run of whole parts of a dotted name. An entry also covers
/// everything inside the modules that it matches.
class ModulePatterns {
 public:
  /// Adds an entry that maps to `value`. An error in the pattern is reported at `at`.
  void add(const std::string& pattern, std::size_t value, const Location& at);
  /// Gives the value of an entry that matches the name.
  std::optional<std::size_t> match(const std::string& name) const;

 private:
  std::map<std::string, std::size_t, std::less<>> literals_;
  std::vector<std::pair<std::string, std::size_t>> wildcards_;
  std::vector<std::pair<std::regex, std::size_t>> expressions_;
};

/// This works out what a checkpoint calls its modules. Families name them differently, and a config does not
/// say how. So the names are learnt from the quantiser's patterns: of the names that a module can have, the
/// one that a pattern uses is taken to be right.
class ModuleNames {
 public:
  void learn(const std::string& pattern);
  /// Gives the first of the names that a pattern uses, or else the last.
  std::string pick(std::initializer_list<std::string_view> names) const;
  /// Gives the name of a layer, like "model.layers.3".
  std::string layer(std::size_t index) const;
  /// Gives the name of the output head.
  std::string head() const;

 private:
  std::set<std::string, std::less<>> words_;
  /// A stem is the text that a pattern has before the number of a layer. This counts the patterns with each
  /// stem.
  std::map<std::string, std::size_t> stems_;
  std::string head_ = "lm_head";
};

}  // namespace icsim::config
