#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "icsim/core/node.hpp"
#include "icsim/software/costs.hpp"
#include "icsim/software/tuning.hpp"

namespace icsim {

enum class Generation { pascal, volta, ampere, hopper, blackwell };
inline constexpr std::array<std::string_view, 5> generation_names{"pascal", "volta", "ampere", "hopper",
                                                                  "blackwell"};
inline std::string_view name_of(Generation generation) {
  return generation_names.at(static_cast<std::size_t>(generation));
}

/// Gives the generation whose software figures a product like "NVIDIA H100 80GB HBM3" takes, if it is known.
std::optional<Generation> generation_of(std::string_view gpu);

/// Software says how the real stacks, NCCL and vLLM, behave on a platform.
struct Software {
  Generation generation = Generation::hopper;
  Costs costs;
  Tuning tuning;
  /// The platform sets these keys, which no longer have any effect. The first of them is written at
  /// `retired_at`.
  std::vector<std::string> retired_keys;
  Location retired_at;
  /// The platform says `model: streams`. A calibration for an earlier model of the stacks does not.
  bool names_its_model = false;
};

/// Reads a platform's `software` map, which may be null, over the bundled figures of its generation.
Software read_software(const Node* map);

}  // namespace icsim
