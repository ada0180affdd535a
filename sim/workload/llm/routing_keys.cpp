// Reads and checks a workload's `routing`. The draws that follow from it are in routing.cpp.
#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/llm/routing.hpp"

namespace icsim {
namespace {

double read_token_count(const Node& node) {
  return static_cast<double>(read_whole_number(node, 0, std::size_t{1} << 50U));
}

}  // namespace

Routing read_routing(const Node& node, const Model& model) {
  static constexpr std::array<std::string_view, 6> kind_names{"uniform", "even",   "zipf",
                                                              "hot",     "counts", "skewed"};
  static const Schema<Routing> schema(
      "token routing",
      {{"kind", "uniform, even, skewed, zipf, hot or counts", &Routing::kind,
        one_of<Routing::Kind>(kind_names)},
       {"seed", "of the draws", &Routing::seed, whole_number(0, std::size_t{1} << 50U)},
       {"draws", "how many draws the layers take in turn", &Routing::draws, whole_number(1, 4096)},
       {"exponent", "of zipf", &Routing::exponent, read_positive_number},
       {"expert", "the hot one", &Routing::hot_expert, whole_number(0, 4095)},
       {"share", "of the tokens that pass the hot one", &Routing::hot_share, read_share},
       {"favourite_share", "of skewed: the popularity of the favourite quarter of the experts",
        &Routing::favourite_share, read_share},
       {"counts", "tokens that each expert got", [](const Node& list, Routing& routing) {
          std::ranges::transform(list.items(), std::back_inserter(routing.counts), read_token_count);
        }}});
  Routing routing = node.is_map() ? schema.read(node) : Routing{one_of<Routing::Kind>(kind_names)(node)};
  using enum Routing::Kind;
  if (node.find("counts") != nullptr && node.find("kind") == nullptr) routing.kind = counts;
  for (const auto& [key, applies] : {std::pair{"exponent", routing.kind == zipf},
                                     {"expert", routing.kind == hot},
                                     {"share", routing.kind == hot},
                                     {"favourite_share", routing.kind == skewed},
                                     {"counts", routing.kind == counts},
                                     {"seed", routing.kind != even},
                                     {"draws", routing.kind != even}}) {
    if (!applies && node.find(key) != nullptr)
      reject(node.location_of(key),
             fmt::format("'{}' has no effect on this kind of routing; remove it", key));
  }
  if (routing.favourite_share < 0.25)
    reject(node.location_of("favourite_share"), "favourite_share: give 0.25, which is uniform, or more");
  if (routing.hot_expert >= model.experts.count)
    reject(node.location_of("expert"),
           fmt::format("expert: they are numbered from 0 to {}", model.experts.count - 1));
  if (routing.kind == counts &&
      (routing.counts.size() != model.experts.count || std::ranges::max(routing.counts) == 0))
    reject(node.location_of("counts"),
           fmt::format("counts: give a number for each of the {} experts, not all 0", model.experts.count));
  return routing;
}

std::vector<Routing> read_routings(const Node& node, const Model& model) {
  std::vector<Routing> all;
  for (const Node& item : node.is_list() ? std::span(node.items()) : std::span(&node, 1)) {
    for (Routing routing = read_routing(item, model); routing.draw < routing.draws; ++routing.draw)
      all.push_back(routing);
  }
  std::size_t layers = 0;
  for (std::size_t layer = 0; layer < model.layers; ++layer) layers += model.has_experts(layer) ? 1 : 0;
  if (all.empty() || all.size() > layers)
    reject(node.at, fmt::format("routing: this makes {} draws, and {} has {} with experts; give 1 to {}",
                                all.size(), model.name, counted(layers, "layer"), layers));
  return all;
}

}  // namespace icsim
