#include "icsim/import/gpu_preset.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/import/json_fields.hpp"
#include "icsim/import/words.hpp"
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

GpuPreset preset_of(const Node& entry, bool is_certain) {
  GpuPreset preset = load_preset(entry.key, field(entry, "platform"));
  preset.is_certain = is_certain;
  preset.is_card = entry.find("is_card") != nullptr;
  return preset;
}

GpuPreset given_preset(const Node& given, const Node& presets) {
  std::string name = lower_case(given.text);
  std::ranges::replace(name, '-', '_');
  if (const Node* entry = presets.find(name)) return preset_of(*entry, true);
  std::vector<std::string> names = bundled_names("platform");
  if (std::ranges::find(names, name) == names.end() && !std::filesystem::exists(given.text)) {
    names.clear();
    for (const Node& entry : presets.children) names.push_back(entry.key);
    reject(given.at,
           fmt::format("'{}' is no GPU preset or platform; {}", printable(given.text), suggest(name, names)));
  }
  GpuPreset preset = load_preset(std::filesystem::path(given.text).stem().string(), given);
  preset.is_certain = true;
  return preset;
}

/// How much of the evidence speaks for a preset.
int likeness(const Node& entry, std::size_t links, bool is_switched, const NodeSurvey& survey) {
  const GpuPreset preset = preset_of(entry, false);
  const bool has_grace = entry.find("has_grace") != nullptr;
  // A Grace has 72 cores. Its boards join four GPUs directly on Hopper, and by switches on Blackwell.
  const bool fits_grace = survey.cores == "0-71" && survey.gpus <= 4 && is_switched == (entry.key != "gh200");
  const auto nvlink = std::ranges::find(preset.node.link_types(), "nvlink", &LinkSpec::type);
  const bool suits_cards =
      links == 0 || (survey.gpus > 2 && !is_switched && survey.direct_links[0][1] == links);
  return (survey.capability > 0 && count_at(entry, "capability") == survey.capability ? 16 : 0) +
         (preset.nvlinks() == links ? 8 : 0) + (nvlink->bandwidth == survey.link_rate ? 4 : 0) +
         (has_grace ? (fits_grace ? 2 : -2) : 0) + (preset.is_card == suits_cards ? 1 : 0);
}

}  // namespace

GpuPreset choose_preset(const Node* given, std::size_t links, bool is_switched, NodeSurvey& survey) {
  const Node presets = parse_bundled("presets/gpus.yaml");
  if (given != nullptr) return given_preset(*given, presets);
  const Node* best = nullptr;
  int most = 0;
  for (const Node& entry : presets.children) {
    const auto is_in_name = [&](const Node& word) { return contains(survey.gpu_name, word.text); };
    if (std::ranges::all_of(field(entry, "names").children, is_in_name)) return preset_of(entry, true);
    const int score = likeness(entry, links, is_switched, survey);
    if (best == nullptr || score > most) best = &entry;
    most = std::max(most, score);
  }
  ensure(best != nullptr, "there are presets");
  const std::string reason = survey.gpu_name.empty()
                                 ? "No file names the GPU"
                                 : fmt::format("'{}' has no preset", printable(survey.gpu_name));
  survey.guesses.push_back(fmt::format(
      "{}, so its memory, FLOP/s and link rates are those of the preset {}; --gpu says otherwise.", reason,
      best->key));
  return preset_of(*best, false);
}

}  // namespace icsim
