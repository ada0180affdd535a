#include "icsim/import/node_import.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/import/copy_tests.hpp"

namespace icsim {
namespace {

using Counts = NodeSurvey::Counts;
using Fabric = ImportOptions::Fabric;

std::size_t sum_of(const std::vector<std::size_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

/// A bandwidth test names and counts the GPUs, and shows whether they have peer access.
bool read_bandwidth_test(const TextFile& file, NodeSurvey& survey) {
  std::vector<Curve> curves = read_p2p_test(file);
  if (curves.empty()) curves = read_nvbandwidth(file);
  std::size_t gpus = 0;
  bool has_access = false;
  bool has_pairs = false;
  for (const Curve& curve : curves) {
    if (!curve.flaw.empty()) reject(curve.at, curve.flaw + "; give the tool's output unchanged");
    if (survey.gpu_name.empty()) survey.gpu_name = curve.gpu;
    for (const Curve::Point& point : curve.points) {
      gpus = std::max({gpus, point.gpu + 1, point.peer + 1});
      has_pairs |= curve.test == Test::peer_write;
      has_access |= curve.test == Test::peer_write && !point.is_staged;
    }
  }
  if (gpus == 0) return false;
  survey.count_gpus(gpus, file.at());
  survey.has_peer_access = has_access || !has_pairs;
  return true;
}

NodeSurvey survey_of(const std::vector<TextFile>& files) {
  NodeSurvey survey;
  for (const TextFile& file : files) {
    if (read_nccl_xml(file, survey) || read_probe_topology(file, survey)) continue;
    const bool has_matrix = read_topo_matrix(file, survey);
    if (!read_nvlink_status(file, survey) && !has_matrix && !read_bandwidth_test(file, survey))
      reject(file.at(),
             "found no topology; expected the output of nvidia-smi topo -m or nvlink -s, NCCL's topology "
             "XML, or the file of icsim-probe");
  }
  if (survey.gpus == 0) survey.count_gpus(survey.active_links.size(), files.front().at());
  if (!survey.active_links.empty() && survey.active_links.size() != survey.gpus) {
    survey.guesses.emplace_back(
        "The NVLink status is not of every GPU, so all are taken to be like its first.");
    survey.active_links.assign(survey.gpus, survey.active_links.front());
  }
  if (survey.switch_links.size() != survey.gpus) survey.switch_links.clear();
  if (survey.parts.empty()) {
    survey.guesses.emplace_back(
        "No file shows PCIe, so every GPU is on one CPU; add the output of nvidia-smi topo -m.");
    survey.add({});
    for (std::size_t i = 0; i < survey.gpus; ++i) survey.add({PartKind::gpu});
  }
  return survey;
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

/// The links of each of the preset's GPUs, to its GPUs or to its switches.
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
  if (!preset.is_certain || preset.is_card) {
    survey.guesses.emplace_back(
        "No file shows NVLinks, so there are none. If the machine has them, add the output of nvidia-smi "
        "topo -m, or --gpu.");
    return;
  }
  survey.guesses.push_back(fmt::format("No file shows NVLinks, so each GPU has the {} of the preset {}.",
                                       preset.nvlinks(), preset.name));
  if (given || preset.node.gpus().size() != survey.gpus)
    return wire_by_count(std::vector(survey.gpus, preset.nvlinks()), given, survey);
  survey.direct_links = preset_links(preset.node, DeviceKind::gpu);
  survey.switch_links = preset_links(preset.node, DeviceKind::packet_switch);
}

/// Tools hide the switches, or show them as one.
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

void place_nics(const ImportOptions& options, const GpuPreset& preset, NodeSurvey& survey) {
  std::vector<std::size_t> beside;
  for (const NodeSurvey::Part& part : survey.parts) {
    if (part.kind == PartKind::gpu) beside.push_back(part.parent);
  }
  if (options.nics && survey.count_of(PartKind::nic) > 0)
    reject(Location::of("--nics"), fmt::format("the files already show {}; remove this flag",
                                               counted(survey.count_of(PartKind::nic), "NIC")));
  for (std::size_t i = 0; i < options.nics.value_or(0); ++i)
    survey.add({PartKind::nic, beside[i * beside.size() / *options.nics]});
  bool has_rate = false;
  for (NodeSurvey::Part& part : survey.parts) {
    if (part.kind == PartKind::nic) part.speed = options.nic_rate.value_or(part.speed);
    has_rate |= part.speed > Rate();
  }
  if (survey.count_of(PartKind::nic) == 0) {
    if (options.nic_rate) reject(Location::of("--nic-rate"), "the files show no NIC; add --nics");
    survey.guesses.emplace_back(
        "No file shows a NIC, so between nodes each GPU has a network link of its own; --nics adds them.");
  } else if (!has_rate) {
    survey.guesses.push_back(
        fmt::format("The NICs have the rate of the preset {}; --nic-rate says otherwise.", preset.name));
  }
}

}  // namespace

ImportedNode import_node(const std::vector<TextFile>& files, const ImportOptions& options) {
  NodeSurvey survey = survey_of(files);
  const bool shows_ends = !survey.direct_links.empty() || !survey.switch_links.empty();
  const bool shows_pairs = !survey.pair_links.empty() && (survey.gpus > 1 || survey.active_links.empty());
  if (shows_ends && options.fabric)
    reject(Location::of("--fabric"), "the files show where the NVLinks end; remove this flag");
  if (!shows_ends && shows_pairs) wire_by_matrix(options.fabric, survey);
  if (!shows_ends && !shows_pairs && !survey.active_links.empty())
    wire_by_count(survey.active_links, options.fabric, survey);
  const bool shows_links = !survey.direct_links.empty() || !survey.switch_links.empty();
  survey.direct_links.resize(survey.gpus, std::vector<std::size_t>(survey.gpus));
  survey.switch_links.resize(survey.gpus);

  const std::size_t switched = sum_of(survey.switch_links.front());
  const GpuPreset preset =
      choose_preset(options.gpu ? &*options.gpu : nullptr, switched + sum_of(survey.direct_links.front()),
                    switched > 0, survey);
  if (!shows_links) wire_by_preset(preset, options.fabric, survey);
  split_hidden_switch(preset, survey);
  place_nics(options, preset, survey);
  if (std::ranges::all_of(survey.parts,
                          [](const NodeSurvey::Part& part) { return part.link.gigatransfers == 0; }))
    survey.guesses.push_back(fmt::format("PCIe has the rate of the preset {}.", preset.name));
  survey.guesses.emplace_back("The network between nodes is a typical one; edit 'cluster' to match yours.");

  std::vector<std::string> names;
  names.reserve(files.size());
  for (const TextFile& file : files)
    names.push_back(printable(std::filesystem::path(file.name).filename().string()));
  return {platform_yaml(survey, preset, join_some(names, 6)), survey.guesses};
}

}  // namespace icsim
