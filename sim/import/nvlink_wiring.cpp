#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/import/node_wiring.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

using Counts = NodeSurvey::Counts;
using Fabric = ImportOptions::Fabric;

std::size_t sum_of(const std::vector<std::size_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

void wire_to_switch(const std::vector<std::size_t>& links, NodeSurvey& survey) {
  survey.switch_links.clear();
  for (const std::size_t count : links)
    survey.switch_links.emplace_back(std::ranges::max(links) > 0 ? 1 : 0, count);
}

/// A matrix shows a switch as all of a GPU's links to every other GPU.
void wire_by_matrix(std::optional<Fabric> given, NodeSurvey& survey) {
  constexpr std::size_t most_links = 18;
  const Counts& pairs = survey.pair_links;
  std::vector<std::size_t> widest;
  bool is_complete = survey.gpus > 1;
  for (const std::vector<std::size_t>& row : pairs) {
    widest.push_back(std::ranges::max(row));
    is_complete = is_complete && std::ranges::count(row, 0) == 1;
  }
  const std::size_t own = survey.active_links.empty() ? most_links : survey.active_links.front();
  const bool is_switched =
      given ? given == Fabric::switched
            : is_complete && (survey.gpus > 4 || sum_of(pairs.front()) > own || widest.front() == most_links);
  if (is_switched)
    wire_to_switch(widest, survey);
  else
    survey.direct_links = pairs;
  if (given || !is_complete) return;
  survey.guesses.push_back(
      fmt::format("NV{} between {} is taken as {}; --fabric {} says otherwise.", widest.front(),
                  survey.gpus == 2 ? "two GPUs, which a bridge and a switch show alike," : "all GPUs",
                  is_switched ? "that many links from each to NVSwitches" : "direct links",
                  is_switched ? "direct" : "switch"));
}

void wire_by_count(const std::vector<std::size_t>& links, std::optional<Fabric> given, NodeSurvey& survey) {
  const std::size_t peers = survey.gpus - 1;
  const std::size_t least = std::ranges::min(links);
  const bool is_direct = peers > 0 && (given ? given == Fabric::direct : peers < 4 && least % peers == 0);
  if (is_direct)
    survey.direct_links.assign(survey.gpus, std::vector(survey.gpus, least / peers));
  else
    wire_to_switch(links, survey);
  for (std::size_t i = 0; is_direct && i < survey.gpus; ++i) survey.direct_links[i][i] = 0;
  if (!given && std::ranges::max(links) > 0)
    survey.guesses.push_back(
        fmt::format("No file shows where the NVLinks end, so they go {}; --fabric says otherwise.",
                    is_direct ? "to the other GPUs" : "to NVSwitches"));
}

/// Counts the NVLinks from each of the preset's GPUs to its other GPUs or to its switches, as `kind` says.
Counts preset_links(const Platform& node, DeviceKind kind) {
  Counts counts;
  for (const DeviceId gpu : node.gpus()) {
    std::vector<std::size_t>& row = counts.emplace_back(kind == DeviceKind::gpu ? node.gpus().size() : 0);
    for (const ChannelId id : node.channels_from(gpu)) {
      const Channel& channel = node.channel(id);
      if (channel.spec->type != "nvlink" || node.device(channel.to).kind != kind) continue;
      (kind == DeviceKind::gpu ? row[node.rank_of(channel.to)] : row.emplace_back()) = channel.count;
    }
  }
  return counts;
}

void wire_by_preset(const GpuPreset& preset, std::optional<Fabric> given, NodeSurvey& survey) {
  if (preset.product != nullptr && preset.is_certain && preset.product->nvlinks == 0) return;
  if (!preset.is_certain || preset.is_card) {
    survey.guesses.emplace_back(
        "No file shows NVLinks, so there are none. If the machine has them, add the output of nvidia-smi "
        "topo -m, or --gpu.");
    return;
  }
  survey.guesses.push_back(fmt::format("No file shows NVLinks, so each GPU has the {} of the preset {}.",
                                       preset.nvlinks(), preset.name));
  // A smaller mesh of AMD's has one link for each pair, as the whole has.
  if (!given && preset.product != nullptr && preset.product->capability == 0)
    return wire_by_count(std::vector(survey.gpus, survey.gpus - 1), Fabric::direct, survey);
  if (given || preset.node.gpus().size() != survey.gpus)
    return wire_by_count(std::vector(survey.gpus, preset.nvlinks()), given, survey);
  survey.direct_links = preset_links(preset.node, DeviceKind::gpu);
  survey.switch_links = preset_links(preset.node, DeviceKind::packet_switch);
}

/// Tools hide the NVSwitches or show them as one, so this splits a single switch into those of the preset.
void split_hidden_switch(const GpuPreset& preset, NodeSurvey& survey) {
  const std::vector<std::size_t> split = preset_links(preset.node, DeviceKind::packet_switch).front();
  const auto is_whole = [&](const std::vector<std::size_t>& row) {
    return row == std::vector{sum_of(split)};
  };
  if (split.size() < 2 || !std::ranges::all_of(survey.switch_links, is_whole)) return;
  survey.switch_links.assign(survey.gpus, split);
  survey.guesses.push_back(
      fmt::format("There are {} NVSwitches, as in the preset {}.", split.size(), preset.name));
}

/// Cards are bridged to their neighbours, and never go to switches.
void wire_as_bridges(NodeSurvey& survey) {
  survey.direct_links.assign(survey.gpus, std::vector<std::size_t>(survey.gpus));
  for (std::size_t i = 0; i + 1 < survey.gpus; i += 2)
    survey.direct_links[i][i + 1] = survey.direct_links[i + 1][i] =
        std::min(survey.active_links[i], survey.active_links[i + 1]);
  if (survey.gpus > 1 && sum_of(survey.active_links) > 0)
    survey.guesses.emplace_back(
        "No file shows where the NVLinks end, so each card is bridged to its neighbour; add the output of "
        "nvidia-smi topo -m.");
}

/// Gives the links that each pair's copies need. A pair that is no faster than PCIe needs none.
Counts links_by_rate(const GpuProduct* product, const NodeSurvey& survey) {
  // PCIe 3 x16 carries 14.4 GB/s of payload, and each generation twice the last. An unknown GPU may have the
  // fifth.
  const Rate pcie(15.1e9 *
                  std::exp2(static_cast<double>(product != nullptr ? product->pcie_generation : 5) - 3));
  const bool has_links = product != nullptr && product->nvlinks > 0;
  const std::size_t most = has_links ? product->nvlinks : 18;
  const Rate each =
      (has_links ? product->nvlink_rate : std::max(survey.link_rate, Rate(25e9))) * (256.0 / 288);
  const auto links_for = [&](Rate rate) {
    const auto links = static_cast<std::size_t>(std::lround(std::min(rate / each, 64.0)));
    return rate <= pcie ? 0 : links * 4 >= most * 3 ? most : std::max<std::size_t>(1, links);
  };
  // Pairs that an excerpt lacks are like the slowest that it has.
  const Rate slowest =
      std::ranges::min_element(survey.peer_rates, {}, [](const auto& entry) { return entry.second; })->second;
  const bool is_excerpt = survey.peer_rates.begin()->first == std::pair<std::size_t, std::size_t>(0, 1) &&
                          links_for(slowest) == most &&
                          (product == nullptr || product->form != GpuProduct::Form::card);
  Counts counts(survey.gpus, std::vector<std::size_t>(survey.gpus));
  for (std::size_t a = 0; a < survey.gpus; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const auto measured = survey.peer_rates.find({b, a});
      counts[a][b] = counts[b][a] = measured != survey.peer_rates.end() ? links_for(measured->second)
                                    : is_excerpt                        ? most
                                                                        : 0;
    }
  }
  return counts;
}

/// Where no file shows a link, the copies' rates decide. Some drivers hide links that are there.
void wire_by_rates(const GpuProduct* product, NodeSurvey& survey) {
  const auto has_links = [](const Counts& counts) {
    return std::ranges::any_of(counts, [](const auto& row) { return sum_of(row) > 0; });
  };
  if (survey.peer_rates.empty() || has_links(survey.direct_links) || has_links(survey.switch_links) ||
      has_links(survey.pair_links) || sum_of(survey.active_links) > 0)
    return;
  const Rate best =
      std::ranges::max_element(survey.peer_rates, {}, [](const auto& entry) { return entry.second; })->second;
  // No GPU has more than 18 links, so a higher rate than this means links of 50 GB/s.
  if (product == nullptr && best > Rate(18 * 25e9)) survey.link_rate = Rate(50e9);
  const Counts counts = links_by_rate(product, survey);
  if (!has_links(counts) && !(survey.direct_links.empty() && survey.pair_links.empty())) return;
  survey.guesses.push_back(
      fmt::format("No file shows NVLinks, and copies between GPUs reach {}, {}.", to_text(best),
                  has_links(counts) ? "which takes NVLink; the number of links is guessed from that"
                                    : "which PCIe explains, so there are none"));
  survey.direct_links.clear();
  survey.switch_links.clear();
  survey.active_links.clear();
  survey.pair_links = counts;
}

}  // namespace

GpuPreset wire_nvlinks(const ImportOptions& options, NodeSurvey& survey) {
  const Node* given = options.gpu ? &*options.gpu : nullptr;
  const std::optional<GpuPreset> known = known_preset(given, survey);
  wire_by_rates(known ? known->product : product_like(survey.gpu_name), survey);
  const bool has_too_many = known && known->is_card && !survey.pair_links.empty() &&
                            sum_of(survey.pair_links.front()) > known->product->nvlinks;
  if (has_too_many)
    survey.guesses.push_back(
        fmt::format("The files conflict: the matrix shows more NVLinks than the preset {} can have, and is "
                    "believed. Check that they are of one node.",
                    known->name));
  const bool is_card = known && known->is_card && !options.fabric && !has_too_many;
  const bool shows_ends = !survey.direct_links.empty() || !survey.switch_links.empty();
  const bool shows_pairs = !survey.pair_links.empty() && (survey.gpus > 1 || survey.active_links.empty());
  if (shows_ends && options.fabric)
    reject(Location::of("--fabric"), "the files show where the NVLinks end; remove this flag");
  if (!shows_ends && shows_pairs) wire_by_matrix(is_card ? Fabric::direct : options.fabric, survey);
  if (!shows_ends && !shows_pairs && !survey.active_links.empty())
    is_card ? wire_as_bridges(survey) : wire_by_count(survey.active_links, options.fabric, survey);
  const bool shows_links = !survey.direct_links.empty() || !survey.switch_links.empty();
  survey.direct_links.resize(survey.gpus, std::vector<std::size_t>(survey.gpus));
  survey.switch_links.resize(survey.gpus);

  const std::size_t switched = sum_of(survey.switch_links.front());
  GpuPreset preset =
      known ? *known
            : choose_preset(given, switched + sum_of(survey.direct_links.front()), switched > 0, survey);
  const bool can_have_links = survey.has_peer_access && !contains(survey.gpu_name, " MIG ");
  if (!shows_links && can_have_links) wire_by_preset(preset, options.fabric, survey);
  split_hidden_switch(preset, survey);
  return preset;
}

}  // namespace icsim
