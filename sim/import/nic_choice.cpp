#include <algorithm>
#include <map>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/import/node_wiring.hpp"
#include "icsim/platform/hca_filter.hpp"

namespace icsim {
namespace {

using Part = NodeSurvey::Part;
using Places = std::vector<std::size_t>;

Places places_of(PartKind kind, const NodeSurvey& survey) {
  Places places;
  for (std::size_t i = 0; i < survey.parts.size(); ++i) {
    if (survey.parts[i].kind == kind) places.push_back(i);
  }
  return places;
}

std::string list_nics(const Places& nics, const NodeSurvey& survey) {
  std::vector<std::string> names;
  for (const std::size_t nic : nics)
    names.push_back(survey.parts[nic].names.empty() ? "unnamed" : survey.parts[nic].names.back());
  return join_some(names, 16);
}

/// Gives the NICs that are likeliest to be cabled. It prefers the fastest, then those that share a PCIe
/// switch with a GPU, and spreads them evenly over the switches.
Places likeliest_nics(Places nics, std::size_t count, const NodeSurvey& survey) {
  const Places gpus = places_of(PartKind::gpu, survey);
  std::map<std::size_t, std::size_t> beside;
  std::map<std::size_t, std::tuple<double, bool, std::size_t>> ranks;
  for (const std::size_t nic : nics) {
    const Part& part = survey.parts[nic];
    const auto is_near = [&](std::size_t gpu) {
      return survey.parts[part.parent].kind == PartKind::pcie_switch && survey.is_under(gpu, part.parent);
    };
    ranks[nic] = {-part.speed.value(), std::ranges::none_of(gpus, is_near), beside[part.parent]++};
  }
  std::ranges::stable_sort(nics, {}, [&](std::size_t nic) { return ranks[nic]; });
  // Those that tie for the last places are spread over the node.
  const auto ties = [&](std::size_t nic) { return ranks[nic] == ranks[nics[count - 1]]; };
  const auto first = std::ranges::find_if(nics, ties);
  const auto end = std::find_if_not(first, nics.end(), ties);
  Places taken(nics.begin(), first);
  for (std::size_t i = 0, left = count - taken.size(); i < left; ++i)
    taken.push_back(
        first[static_cast<std::ptrdiff_t>(i) * (end - first) / static_cast<std::ptrdiff_t>(left)]);
  std::ranges::sort(taken);
  return taken;
}

Places named_nics(const Places& nics, const std::string& list, const NodeSurvey& survey) {
  const HcaFilter filter(list);
  Places taken;
  std::ranges::copy_if(nics, std::back_inserter(taken),
                       [&](std::size_t nic) { return filter.takes(survey.parts[nic].names); });
  return taken;
}

/// Gives the NICs to keep, and says why.
std::pair<Places, std::string> cabled_nics(const ImportOptions& options, const Places& nics,
                                           NodeSurvey& survey) {
  if (options.nics > nics.size())
    reject(Location::of("--nics"),
           fmt::format("the files show only {}; give that many at most", counted(nics.size(), "NIC")));
  if (options.nics)
    return {likeliest_nics(nics, *options.nics, survey),
            "by their rates and places; --nics also takes their names"};
  if (!options.nic_names.empty()) {
    const Places taken = named_nics(nics, options.nic_names, survey);
    if (taken.empty())
      reject(Location::of("--nics"),
             fmt::format("this leaves none of the NICs, which are {}", printable(list_nics(nics, survey))));
    return {taken, "as --nics says"};
  }
  const std::string& hcas = survey.hcas.empty() ? options.hcas_in_environment : survey.hcas;
  if (const Places taken = named_nics(nics, hcas, survey); !hcas.empty() && !taken.empty())
    return {taken,
            fmt::format("by NCCL_IB_HCA={} in {}", hcas, survey.hcas.empty() ? "this shell" : "the files")};
  if (!hcas.empty())
    survey.guesses.push_back(fmt::format(
        "NCCL_IB_HCA={} names none of the NICs, and is ignored; give the matrix with its NIC legend.", hcas));
  return {nics,
          "each at its full rate. Tools also list ports that are unplugged or serve storage; choose with "
          "--nics, by number or by names as in NCCL_IB_HCA"};
}

void remove_parts(const Places& places, NodeSurvey& survey) {
  for (const std::size_t place : boost::adaptors::reverse(places)) {
    survey.parts.erase(survey.parts.begin() + static_cast<std::ptrdiff_t>(place));
    for (Part& part : survey.parts) part.parent -= part.parent > place ? 1 : 0;
  }
}

}  // namespace

void place_nics(const ImportOptions& options, const GpuPreset& preset, NodeSurvey& survey) {
  if (const Places nics = places_of(PartKind::nic, survey); !nics.empty()) {
    const auto [cabled, reason] = cabled_nics(options, nics, survey);
    const bool has_names =
        std::ranges::any_of(cabled, [&](std::size_t nic) { return !survey.parts[nic].names.empty(); });
    survey.guesses.push_back(fmt::format(
        "Of {} in the files, {} taken as cabled{}, {}.", counted(nics.size(), "NIC port"),
        cabled.size() == nics.size() ? "all are"
                                     : fmt::format("{} {}", cabled.size(), cabled.size() > 1 ? "are" : "is"),
        has_names ? " (" + list_nics(cabled, survey) + ')' : "", reason));
    Places others;
    std::ranges::set_difference(nics, cabled, std::back_inserter(others));
    remove_parts(others, survey);
  } else {
    if (!options.nic_names.empty())
      reject(Location::of("--nics"), "the files show no NIC to name; give a number");
    const Places gpus = places_of(PartKind::gpu, survey);
    for (std::size_t i = 0, count = options.nics.value_or(0); i < count; ++i)
      survey.add({PartKind::nic, survey.parts[gpus[i * gpus.size() / count]].parent});
  }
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

}  // namespace icsim
