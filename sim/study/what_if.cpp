#include "icsim/study/what_if.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {

std::vector<WhatIf> rank_what_ifs(TrialRunner& runner, const Platform& /*platform*/,
                                  const RunResult& baseline) {
  std::vector<WhatIf> ranked;
  std::vector<Changes> variants;
  for (const Relief& relief : baseline.reliefs) {
    const bool is_aside =
        relief.limit.kind == Limit::Kind::kernels && baseline.limit.kind != Limit::Kind::kernels;
    if (relief.set.empty() || is_aside) continue;
    ranked.push_back({relief.change, relief.set});
    variants.push_back({parse_override(relief.set, "--set")});
  }

  const std::vector<Trial> trials = runner.run("what if", variants);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i].succeeded()) {
      throw Error(trials[i].status, fmt::format("what if we {}: {}", ranked[i].change, trials[i].error));
    }
    ranked[i].time = trials[i].run.time;
    ranked[i].saved = baseline.time - trials[i].run.time;
  }
  std::ranges::stable_sort(ranked, std::greater(), &WhatIf::saved);
  return ranked;
}

}  // namespace icsim
