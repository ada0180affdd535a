#include "icsim/import/gpu_preset.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/platform/platform_file.hpp"

namespace icsim {
namespace {

GpuPreset load_preset(const std::string& name, const Node& reference) {
  Node resolved = resolve_platform(reference, {});
  const Node one{.kind = Node::Kind::scalar, .text = "1", .key = "nodes"};
  Platform node = read_platform(resolved, &one);
  if (node.gpus().empty()) reject(reference.at, "this platform has no GPU; name a preset like h100");
  return {name, std::move(resolved), std::move(node)};
}

GpuPreset preset_of(const GpuProduct& product, bool is_certain) {
  GpuPreset preset = load_preset(product.key, product.platform);
  preset.is_certain = is_certain;
  preset.is_card = product.form == GpuProduct::Form::card;
  preset.product = &product;
  return preset;
}

GpuPreset given_preset(const Node& given) {
  std::string name = lower_case(given.text);
  std::ranges::replace(name, '-', '_');
  for (const std::string& spelling : {name, given.text}) {
    if (const GpuProduct* product = product_named(spelling)) return preset_of(*product, true);
  }
  if (!is_bundled("platform", name) && !std::filesystem::exists(given.text)) {
    std::vector<std::string> names;
    for (const GpuProduct& product : gpu_catalogue()) names.push_back(product.key);
    reject(given.at,
           fmt::format("'{}' is no GPU preset or platform; {}", printable(given.text), suggest(name, names)));
  }
  GpuPreset preset = load_preset(std::filesystem::path(given.text).stem().string(), given);
  preset.is_certain = true;
  return preset;
}

/// Gives how much of the evidence speaks for a product. Each sign outweighs all those after it.
auto likeness(const GpuProduct& product, std::size_t links, bool is_switched, const NodeSurvey& survey) {
  using enum GpuProduct::Form;
  // A Grace has 72 cores. Its boards join four GPUs directly on Hopper, and by switches on Blackwell.
  const bool has_grace = survey.c2c_rate > Rate() || (survey.cores == "0-71" && survey.gpus <= 4 &&
                                                      links > 0 && is_switched == (product.capability != 90));
  const bool suits_cards =
      links == 0 || (survey.gpus > 2 && !is_switched && survey.direct_links[0][1] == links);
  return std::tuple((product.capability == 0) == survey.is_amd, product.capability == survey.capability,
                    links > 0 && product.nvlinks == links,
                    links > 0 && product.nvlink_rate == survey.link_rate,
                    (product.form == superchip) == has_grace, product.is_typical,
                    product.form == superchip && has_grace, (product.form == card) == suits_cards);
}

}  // namespace

std::optional<GpuPreset> known_preset(const Node* given, const NodeSurvey& survey) {
  if (given != nullptr) return given_preset(*given);
  const GpuProduct* named = product_named(survey.gpu_name);
  const GpuProduct* product = named != nullptr ? named : product_with_id(survey.device_id);
  return product != nullptr ? std::optional(preset_of(*product, true)) : std::nullopt;
}

GpuPreset choose_preset(const Node* given, std::size_t links, bool is_switched, NodeSurvey& survey) {
  if (std::optional<GpuPreset> known = known_preset(given, survey)) return std::move(*known);
  const GpuProduct* best = product_like(survey.gpu_name);
  if (best == nullptr)
    best = &*std::ranges::max_element(gpu_catalogue(), {}, [&](const GpuProduct& product) {
      return likeness(product, links, is_switched, survey);
    });
  const std::string reason =
      !survey.gpu_name.empty() ? fmt::format("'{}' is an unknown GPU", printable(survey.gpu_name))
      : survey.device_id != 0  ? fmt::format("The GPU with the device id {:#x} is unknown", survey.device_id)
                               : "No file names the GPU, so it is unknown";
  survey.guesses.push_back(
      fmt::format("{}. Its memory, FLOP/s and link rates are borrowed from the preset {} and marked as "
                  "assumed; give --gpu, or edit them.",
                  reason, best->key));
  return preset_of(*best, false);
}

}  // namespace icsim
