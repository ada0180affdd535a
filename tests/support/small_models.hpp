#pragma once

#include <fmt/format.h>

#include "support/simulate.hpp"

namespace icsim::test {

/// A layer of this model has 4 Mi weights in its attention and 12 Mi in its feed-forward block. The embedding
/// and the head have 1 Mi each.
inline const std::string small_shape =
    "layers: 4, hidden: 1024, heads: 8, head_size: 128, feed_forward: 4096, vocabulary: 1024";
inline const std::string small_dense = "model: {" + small_shape + "}";
/// Each of its experts has 12 Mi weights.
inline const std::string small_mixture = "model: {" + small_shape + ", experts: {count: 16, per_token: 2}}";
inline constexpr double mebi = 1 << 20;

/// Gives a scenario of one step on H100s, under the ideal stack.
inline std::string step_yaml(const std::string& model, const std::string& keys) {
  return fmt::format("platform: hgx_h100\nstack: ideal\nfidelity: analytic\nworkload: {{kind: llm, {}, {}}}",
                     model, keys);
}

inline Simulated step_of(const std::string& model, const std::string& keys, const Overrides& overrides = {}) {
  return simulate(step_yaml(model, keys), overrides, {.textbook = false});
}

inline Program program_of(const std::string& model, const std::string& keys,
                          const Overrides& overrides = {}) {
  return scenario_from(step_yaml(model, keys), overrides).programs.front();
}

}  // namespace icsim::test
