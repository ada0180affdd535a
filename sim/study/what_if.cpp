#include "icsim/study/what_if.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace icsim {

std::vector<WhatIf> rank_what_ifs(Lab& lab, const Platform& platform, const RunResult& baseline) {
  std::vector<WhatIf> ranked;
  std::vector<Changes> variants;
  const auto add = [&](std::string change, const std::vector<std::string>& path, double factor) {
    variants.push_back({lab.rescale({}, path, factor)});
    std::string key = variants.back().front().key;
    const Node* value = &variants.back().front().value;
    for (; value->is_map(); value = &value->children.front()) key += '.' + value->children.front().key;
    ranked.push_back({std::move(change), key + '=' + value->text});
  };
  add("halve α (software overhead and latencies)", {"alpha"}, 0.5);
  if (baseline.step) {
    add("double memory bandwidth", {"memory_bandwidth"}, 2);
    add("double FLOP/s", {"flops"}, 2);
  }
  for (const LinkSpec& type : platform.link_types()) {
    const auto has_type = [&](const Link& link) { return link.spec->type == type.type; };
    if (std::ranges::none_of(platform.links(), has_type)) continue;
    add(fmt::format("double {} bandwidth", type.type), {"bandwidth", type.type}, 2);
    add(fmt::format("double {} buffers", type.type), {"buffer", type.type}, 2);
  }

  const std::vector<Trial> trials = lab.run("what if", variants);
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
