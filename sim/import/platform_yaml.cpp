#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/import/gpu_figures.hpp"
#include "icsim/import/json_fields.hpp"
#include "icsim/import/node_import.hpp"
#include "icsim/platform/platform_file.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 4> group_names{"cpu", "pcie_switch", "gpu", "nic"};

/// Names some devices of a group, as a run like "gpu0..3" or a list of such runs.
std::string members_of(std::string_view group, const std::vector<std::size_t>& numbers, std::size_t all) {
  if (numbers.size() == all) return std::string(group);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(
        fmt::format("{}{}{}", group, numbers[first], last > first ? fmt::format("..{}", numbers[last]) : ""));
  }
  return runs.size() == 1 ? runs.front() : fmt::format("[{}]", fmt::join(runs, ", "));
}

void put(Node& map, std::string_view path, const std::string& yaml) {
  set_at_path(map, path, parse_yaml_argument(yaml, {}));
}

class PlatformWriter {
 public:
  PlatformWriter(const NodeSurvey& survey, const GpuPreset& preset)
      : survey_(survey),
        preset_(preset),
        fallback_(resolve_platform(
            parse_yaml_argument(survey.c2c_rate > Rate() ? "gb300_nvl72" : "dgx_a100", {}), {})) {
    std::map<PartKind, std::size_t> counts;
    for (const NodeSurvey::Part& part : survey.parts) {
      numbers_.push_back(counts[part.kind]++);
      fastest_nic_ = std::max(fastest_nic_, part.speed);
      // Beside C2C, a GPU's PCIe link carries no data and says nothing of the others.
      if (part.kind == (has_c2c() ? PartKind::nic : PartKind::gpu) && usual_link_.gigatransfers == 0)
        usual_link_ = part.link;
    }
    if (usual_link_.gigatransfers == 0 && preset.is_card)
      usual_link_ = {std::exp2(preset.product->pcie_generation)};
  }

  std::string text() {
    const std::string links = nvlinks() + pcie_links();
    return fmt::format("version: 1\nsoftware: {}\nlink_types:\n{}devices:\n{}links:\n{}cluster:\n{}",
                       software(), link_types(), devices(), links, cluster());
  }

 private:
  bool has_c2c() const { return preset_.has_c2c() || survey_.c2c_rate > Rate(); }
  std::size_t switches() const { return survey_.switch_links.front().size(); }
  static std::string_view group_of(PartKind kind) { return group_names.at(static_cast<std::size_t>(kind)); }

  Node from_preset(std::string_view section, std::string_view name) const {
    const Node& own = field(field(preset_.resolved, section), name);
    Node entry = own.is_map() ? own : field(field(fallback_, section), name);
    entry.erase("ports");
    // In the base, a later layer's `bandwidth` overrides the other keys for the rate. In one file they would
    // clash, so only one form is kept.
    if (const Node* rate = entry.find("bandwidth");
        rate != nullptr && rate->layer >= field(entry, "lanes").layer)
      set_rate(entry, rate->text);
    return entry;
  }

  static void set_rate(Node& type, std::string rate) {
    for (const char* key : {"bandwidth", "lanes", "lane_rate", "symbol_rate", "bits_per_symbol", "encoding"})
      type.erase(key);
    type.children.insert(type.children.begin(),
                         Node{.kind = Node::Kind::scalar, .text = std::move(rate), .key = "bandwidth"});
  }

  static std::string rate_text(Rate rate) { return fmt::format("{:g}GB/s", rate.value() / 1e9); }
  static std::string pcie_keys(const NodeSurvey::Pcie& link) {
    return fmt::format("lanes: {}, symbol_rate: {:g}GT/s", link.lanes, link.gigatransfers);
  }

  std::string link(const std::string& ends, const std::string& type, const std::string& more = "") {
    used_types_.insert(type);
    return fmt::format("  - {{between: [{}], type: {}{}}}\n", ends, type, more);
  }

  std::string nvlinks() {
    std::string text;
    std::map<std::vector<std::size_t>, std::vector<std::size_t>> alike;
    for (std::size_t gpu = 0; gpu < survey_.gpus; ++gpu) alike[survey_.switch_links[gpu]].push_back(gpu);
    for (const auto& [counts, gpus] : alike) {
      if (counts.empty() || std::ranges::max(counts) == 0) continue;
      const bool is_even = std::ranges::min(counts) == std::ranges::max(counts);
      text += link(members_of("gpu", gpus, survey_.gpus) + ", nvswitch", "nvlink",
                   is_even ? fmt::format(", count: {}", counts.front())
                           : fmt::format(", count: [{}]", fmt::join(counts, ", ")));
    }
    for (std::size_t gpu = 0; gpu < survey_.gpus; ++gpu) {
      std::map<std::size_t, std::vector<std::size_t>> by_count;
      for (std::size_t peer = gpu + 1; peer < survey_.gpus; ++peer)
        by_count[survey_.direct_links[gpu][peer]].push_back(peer);
      by_count.erase(0);
      for (const auto& [count, peers] : by_count)
        text += link(fmt::format("gpu{}, {}", gpu, members_of("gpu", peers, survey_.gpus)), "nvlink",
                     fmt::format(", count: {}", count));
    }
    return text;
  }

  /// Gives the keys by which a part's link differs from its type.
  std::string own_keys(const NodeSurvey::Part& part) const {
    if (part.speed > Rate() && part.speed < fastest_nic_) return ", bandwidth: " + rate_text(part.speed);
    const bool differs = part.link.gigatransfers > 0 && part.link != usual_link_;
    return differs ? ", " + pcie_keys(part.link) : "";
  }

  /// Writes the links from like parts up to like parents. `children` maps each parent's number to those of
  /// its parts.
  std::string links_up(PartKind kind, PartKind above, const std::string& keys,
                       const std::map<std::size_t, std::vector<std::size_t>>& children) {
    const bool is_c2c = kind == PartKind::gpu && above == PartKind::cpu && has_c2c();
    const std::string type = is_c2c ? "c2c" : "pcie";
    const std::string more = is_c2c ? "" : keys;
    std::vector<std::size_t> all;
    std::vector<std::size_t> parents;
    std::string one_by_one;
    bool is_even = children.size() > 1;
    for (const auto& [parent, numbers] : children) {
      is_even = is_even && numbers.size() == children.begin()->second.size() &&
                (all.empty() || numbers.front() > all.back());
      std::ranges::copy(numbers, std::back_inserter(all));
      parents.push_back(parent);
      one_by_one += link(fmt::format("{}, {}{}", members_of(group_of(kind), numbers, survey_.count_of(kind)),
                                     group_of(above), parent),
                         type, more);
    }
    if (!is_even) return one_by_one;
    return link(fmt::format("{}, {}", members_of(group_of(kind), all, survey_.count_of(kind)),
                            members_of(group_of(above), parents, survey_.count_of(above))),
                type, ", wiring: in_order" + more);
  }

  bool shares_switch_with_nic(const NodeSurvey::Part& gpu) const {
    for (std::size_t i = 0;
         i < survey_.parts.size() && survey_.parts[gpu.parent].kind == PartKind::pcie_switch; ++i) {
      if (survey_.parts[i].kind == PartKind::nic && survey_.is_under(i, gpu.parent))
        return gpu.link.lanes >= 8;
    }
    return false;
  }

  std::string pcie_links() {
    std::map<std::tuple<PartKind, PartKind, std::string>, std::map<std::size_t, std::vector<std::size_t>>>
        classes;
    for (std::size_t i = 0; i < survey_.parts.size(); ++i) {
      const NodeSurvey::Part& part = survey_.parts[i];
      const bool is_on_c2c = part.kind == PartKind::gpu && has_c2c();
      if (is_on_c2c)
        classes[{part.kind, PartKind::cpu, ""}][numbers_[survey_.cpu_of(i)]].push_back(numbers_[i]);
      if (part.kind != PartKind::cpu && (!is_on_c2c || shares_switch_with_nic(part)))
        classes[{part.kind, survey_.parts[part.parent].kind, own_keys(part)}][numbers_[part.parent]]
            .push_back(numbers_[i]);
    }
    std::string text;
    for (const auto& [traits, children] : classes)
      text += links_up(std::get<0>(traits), std::get<1>(traits), std::get<2>(traits), children);
    return survey_.count_of(PartKind::cpu) > 1 ? text + link("cpu, cpu", "socket") : text;
  }

  /// The tuning of NCCL's choices carries over from the preset, but figures that were fitted to another
  /// machine do not.
  std::string software() const {
    const Node& tuning = field(field(preset_.resolved, "software"), "tuning");
    return fmt::format("{{generation: {}{}}}", name_of(preset_.node.software().generation),
                       tuning.is_map() ? ", tuning: " + to_yaml(tuning, true) : "");
  }

  std::string link_types() const {
    std::string text;
    for (const std::string name : {"nvlink", "c2c", "pcie", "socket", "network"}) {
      if (!used_types_.contains(name)) continue;
      Node type = from_preset("link_types", name);
      if (name == "nvlink" && preset_.is_card && preset_.product->nvlinks > 0)
        set_rate(type, rate_text(preset_.product->nvlink_rate));
      if (name == "c2c" && survey_.c2c_rate > Rate()) set_rate(type, rate_text(survey_.c2c_rate));
      if (name == "nvlink" && survey_.link_rate > Rate()) set_rate(type, rate_text(survey_.link_rate));
      if (name == "network" && fastest_nic_ > Rate())
        set_rate(type, fmt::format("{:g}Gb/s", fastest_nic_.value() * 8e-9));
      if (name == "pcie" && usual_link_.gigatransfers > 0) {
        type.erase("bandwidth");
        overlay(type, parse_yaml_argument(fmt::format("{{{}}}", pcie_keys(usual_link_)), {}));
      }
      text += fmt::format("  {}: {}\n", name, to_yaml(type, true));
    }
    return text;
  }

  std::string devices() const {
    std::string text;
    for (const auto& [name, count] : {std::pair{"gpu", survey_.gpus},
                                      {"nvswitch", switches()},
                                      {"pcie_switch", survey_.count_of(PartKind::pcie_switch)},
                                      {"cpu", survey_.count_of(PartKind::cpu)},
                                      {"nic", survey_.count_of(PartKind::nic)}}) {
      if (count == 0) continue;
      Node device = from_preset("devices", name);
      put(device, "count", std::to_string(count));
      if (device.key == "gpu") device = gpu_figures(std::move(device), preset_, survey_);
      text += fmt::format("  {}: {}\n", name, to_yaml(device, true));
    }
    for (std::size_t i = 0; i < survey_.parts.size(); ++i) {
      const std::vector<std::string>& names = survey_.parts[i].names;
      // A label like NIC0 is nvidia-smi's own, and NCCL does not know it.
      if (!names.empty() && !names.back().empty() && !names.back().starts_with("NIC"))
        text += fmt::format(
            "  nic{}: {{hca: {}}}\n", numbers_[i],
            to_yaml({.kind = Node::Kind::scalar, .text = printable(names.back()).substr(0, 80)}, true));
    }
    return text;
  }

  std::string cluster() const {
    const Node& domain = field(field(preset_.resolved, "cluster"), "domain");
    const std::string text = switches() > 0 ? fmt::format("  domain: {{switches: nvswitch, nodes: {}}}\n",
                                                          std::max(survey_.hosts, count_at(domain, "nodes")))
                                            : "";
    return text +
           "  network: {topology: rail, type: network, ports: 64, switch: {latency: 250ns, assumed: "
           "[latency]}}\n";
  }

  const NodeSurvey& survey_;
  const GpuPreset& preset_;
  /// This platform supplies the kinds of part that the preset lacks.
  Node fallback_;
  /// This is the number of each part within its kind.
  std::vector<std::size_t> numbers_;
  NodeSurvey::Pcie usual_link_;
  Rate fastest_nic_;
  std::set<std::string> used_types_{"pcie", "network"};
};

}  // namespace

std::string platform_yaml(const NodeSurvey& survey, const GpuPreset& preset, const std::string& sources) {
  std::string text = fmt::format("# Imported from {}. What they do not say is from the preset {}.\n", sources,
                                 printable(preset.name));
  for (const std::string& guess : survey.guesses) text += fmt::format("# Guess: {}\n", printable(guess));
  return text + PlatformWriter(survey, preset).text();
}

}  // namespace icsim
