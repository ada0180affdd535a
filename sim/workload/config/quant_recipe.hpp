// This header is internal: it may change in any release.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "icsim/workload/config/config.hpp"
#include "icsim/workload/config/module_names.hpp"
#include "icsim/workload/layer.hpp"

namespace icsim::config {

/// A WeightFormat is one way to store a matrix.
struct WeightFormat {
  std::string name = "bf16";
  /// A weight has this many bits, and its share of the scales adds `scale_bits`.
  std::size_t bits = 16;
  double scale_bits = 0;
  Precision computed = Precision::bits16;

  bool operator==(const WeightFormat&) const = default;
};

/// A Scheme is one pass of a quantiser over a checkpoint. It leaves alone the matrices for which it has no
/// format.
struct Scheme {
  /// This is the format of every matrix in a layer that is neither named nor excluded.
  std::optional<WeightFormat> general;
  bool is_for_experts_only = false;
  /// The values of `named` are indices into `formats`.
  std::vector<WeightFormat> formats;
  ModulePatterns named;
  ModulePatterns excluded;
};

/// A Recipe is what a checkpoint says of its quantisation. A later scheme is applied on top of an earlier
/// one.
struct Recipe {
  std::vector<Scheme> schemes;
  ModuleNames names;
  std::optional<Precision> kv_cache;
  /// This names the key or file that the recipe was read from.
  std::string source;
};

/// Gives the narrowest precision that has at least so many bits.
Precision precision_holding(std::size_t bits);

/// Reads a config's quantisation. An unknown method gets a note in the config, and no scheme.
Recipe read_recipe(Config& config);

}  // namespace icsim::config
