#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "icsim/core/schema.hpp"

namespace icsim::schema {

/// A KeyTree is a place in a scenario, with the kinds of map that may stand there.
struct KeyTree {
  struct Form {
    std::string noun;
    std::vector<KeyInfo> keys;
  };

  /// The step from the parent is a key, "[]" for the items of a list, or "*" for the values of a map of
  /// names.
  std::string step;
  std::vector<Form> forms;
  std::vector<KeyTree> children;

  const KeyTree* find(std::string_view name) const;
};

/// Reads the scenarios in a folder, and notes every map that the parser checks.
KeyTree observe_keys(const std::filesystem::path& examples);

std::string json_schema(const KeyTree& tree, std::string_view title);
std::string key_reference(const KeyTree& tree);

}  // namespace icsim::schema
