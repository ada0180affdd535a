#include "icsim/software/software.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"
#include "icsim/software/gpu_catalogue.hpp"

namespace icsim {
namespace {

/// These keys set terms of a formula that streams have replaced. Files that have them still load.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> retired_keys{
    {{"nccl", "contention"},
     {"nccl", "jitter"},
     {"ll", "exposure"},
     {"ll128", "exposure"},
     {"simple", "exposure"},
     {"nvls", "exposure"},
     {"send", "exposure"},
     {"send", "proxy_share"}}};

void note_retired_keys(const Node& map, Software& software) {
  for (const auto& [group, key] : retired_keys) {
    const Node* values = map.find(group);
    const Node* value = values != nullptr ? values->find(key) : nullptr;
    if (value == nullptr) continue;
    if (software.retired_keys.empty()) software.retired_at = value->at;
    software.retired_keys.push_back(fmt::format("software.{}.{}", group, key));
  }
}

/// Gives the bundled figures of a generation. Each file has figures for all generations, and some for each
/// one.
Node defaults_for(Generation generation) {
  static const std::array files{parse_bundled("stacks/published.yaml"), parse_bundled("stacks/fitted.yaml"),
                                parse_bundled("stacks/compute.yaml"), parse_bundled("stacks/serving.yaml"),
                                parse_bundled("stacks/copies.yaml")};
  Node map{.kind = Node::Kind::map};
  for (const Node& file : files) {
    for (const std::string_view section : {std::string_view("all"), name_of(generation)}) {
      if (const Node* part = file.find(section)) overlay(map, *part);
    }
  }
  return map;
}

Costs read_costs(const Node& map) {
  Costs costs;
  const std::vector<Figure> figures = figures_of(costs);
  std::vector<KeyInfo> top{
      {"generation", "of the GPUs"},
      {"model", "streams, which says that a calibration was made for today's model of the stacks"},
      {"tuning", "the figures by which the libraries choose"}};
  std::vector<std::pair<std::string_view, std::vector<KeyInfo>>> groups;
  for (const Figure& figure : figures) {
    const std::string_view key = figure.key;
    const std::string_view group = key.substr(0, key.find('.'));
    if (groups.empty() || groups.back().first != group) {
      groups.emplace_back(group, std::vector<KeyInfo>());
      top.push_back({group, "fitted figures", true});
    }
    groups.back().second.push_back({key.substr(group.size() + 1), figure.help, true});
  }
  check_keys(map, "software", top);
  auto figure = figures.begin();
  for (const auto& [group, keys] : groups) {
    const Node& values = *map.find(group);
    std::vector<KeyInfo> allowed = keys;
    for (const auto& [retired_group, key] : retired_keys) {
      if (retired_group == group)
        allowed.push_back({key, "retired: it loads with a warning, and has no effect"});
    }
    check_keys(values, group, allowed);
    for (const KeyInfo& key : keys) figure++->read(*values.find(key.name));
  }
  return costs;
}

}  // namespace

std::optional<Generation> generation_of(std::string_view gpu) {
  const GpuProduct* product = product_like(gpu);
  return product != nullptr ? std::optional(product->generation) : std::nullopt;
}

Software read_software(const Node* map) {
  Software software;
  if (map != nullptr) {
    map->entries();
    if (const Node* name = map->find("generation"))
      software.generation = one_of<Generation>(generation_names)(*name);
  }
  Node figures = defaults_for(software.generation);
  if (map != nullptr) {
    overlay(figures, *map);
    figures.at = map->at;
  }
  software.costs = read_costs(figures);
  note_retired_keys(figures, software);
  if (const Node* model = figures.find("model")) {
    read_choice(*model, std::array<std::string_view, 1>{"streams"});
    software.names_its_model = true;
  }
  software.tuning = read_tuning(*figures.find("tuning"));
  return software;
}

}  // namespace icsim
