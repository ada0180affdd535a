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

/// A list of a checkpoint's modules, as quantisers write one. An entry is a regular expression after "re:",
/// a pattern with *, or a run of whole parts of a dotted name. Each stands for all inside its modules too.
class ModulePatterns {
 public:
  /// Adds an entry, which stands for `value`. A fault in it is blamed on `at`.
  void add(const std::string& pattern, std::size_t value, const Location& at);
  /// Gives the value of an entry that matches the name.
  std::optional<std::size_t> match(const std::string& name) const;

 private:
  std::map<std::string, std::size_t, std::less<>> literals_;
  std::vector<std::pair<std::string, std::size_t>> wildcards_;
  std::vector<std::pair<std::regex, std::size_t>> expressions_;
};

/// Families name their modules differently, and a config does not say how. So the names are taken from the
/// patterns themselves: of the names that a module can have, the one that a pattern uses is the one it has.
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
  /// Each is what a pattern has before the number of a layer, with how many patterns have it.
  std::map<std::string, std::size_t> stems_;
  std::string head_ = "lm_head";
};

}  // namespace icsim::config
