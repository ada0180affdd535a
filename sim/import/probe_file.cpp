#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/import/copy_tests.hpp"
#include "icsim/import/json_fields.hpp"
#include "icsim/import/node_survey.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

std::optional<Node> parse_probe(const TextFile& file) {
  if (!looks_like_json(file) || !file.has("\"icsim-probe\"")) return std::nullopt;
  Node top = parse_json(file);
  if (field(top, "version").kind == Node::Kind::empty)
    reject(top.at, "the probe's file has no 'version'; run icsim-probe again");
  check_version(field(top, "version"));
  return top;
}

Curve::Point probe_point(const Node& entry, Test test) {
  const auto rank = [&](std::string_view key) {
    return field(entry, key).text == "host" ? 0 : count_at(entry, key);
  };
  const double seconds = number_at(entry, "median_s");
  if (seconds < 1e-10 || seconds > 1e4)
    reject(entry.location_of("median_s"), "median_s: expected a time in seconds, above 0");
  return {.size = Bytes(static_cast<std::int64_t>(count_at(entry, "size_bytes"))),
          .time = Seconds(seconds),
          .gpu = rank(field(entry, "from").text == "host" ? "to" : "from"),
          .peer = is_between_gpus(test) ? rank("to") : 0,
          .flops = Flops(std::max(0.0, number_at(entry, "flops")))};
}

void add_probed_nvlinks(const std::vector<Node>& gpus, NodeSurvey& survey) {
  const std::size_t count = gpus.size();
  survey.direct_links.assign(count, std::vector<std::size_t>(count));
  survey.switch_links.assign(count, {});
  std::map<std::string, std::size_t> switches;
  for (std::size_t i = 0; i < count; ++i) {
    for (const Node& end : field(gpus[i], "nvlinks").children) {
      const std::size_t links = std::min<std::size_t>(count_at(end, "count"), 64);
      const std::size_t peer = count_at(end, "gpu");
      if (field(end, "to").text == "gpu") {
        if (peer >= count || peer == i) reject(end.at, "gpu: expected the index of another GPU");
        survey.direct_links[i][peer] = survey.direct_links[peer][i] = links;
      } else if (field(end, "to").text == "switch") {
        const std::size_t index =
            switches.try_emplace(field(end, "bus_id").text, switches.size()).first->second;
        for (std::vector<std::size_t>& row : survey.switch_links) row.resize(switches.size());
        survey.switch_links[i][index] += links;
      } else {
        survey.guesses.push_back(
            fmt::format("{} of GPU {} end at a device that the probe could not see, and are left out.",
                        counted(links, "NVLink"), i));
      }
    }
  }
}

/// A fault goes to the curve of the test that it names. The first release wrote wrong bytes among its notes.
void add_remarks(const Node& top, std::vector<Curve>& curves) {
  std::vector<std::string> faults;
  std::vector<std::string> notes;
  for (const Node& fault : field(top, "faults").children) faults.push_back(fault.text);
  for (const Node& note : field(top, "notes").children)
    (contains(note.text, "bytes were wrong") ? faults : notes).push_back(note.text);
  if (field(top, "complete").text == "false")
    notes.emplace_back("the probe did not come to its end, so tests are missing");
  for (const std::string& fault : faults) {
    const std::string test = fault.substr(0, fault.find_first_of(": "));
    auto curve = std::ranges::find(curves, test, &Curve::name);
    if (curve == curves.end())
      curve = curves.insert(curve, {.name = test, .at = top.at, .test = Test::launch});
    curve->symptoms.push_back(fault);
  }
  const std::vector<Node>& gpus = field(top, "gpus").children;
  const bool may_be_far =
      gpus.size() > 1 && field(gpus.front(), "numa_node").text.empty() &&
      std::ranges::count(field(gpus.front(), "pcie_paths").children, "SYS", &Node::text) > 0;
  for (Curve& curve : curves) {
    if (may_be_far && !is_between_gpus(curve.test) && curve.test != Test::collective &&
        !is_kernel(curve.test))
      curve.doubts.emplace_back(
          "its host memory was not bound to each GPU's NUMA node, so some GPUs used the far socket's");
  }
  if (!curves.empty()) std::ranges::copy(notes, std::back_inserter(curves.front().notes));
}

/// Records the rates of copies between GPUs, which tell NVLink from PCIe.
void add_probed_rates(const Node& top, NodeSurvey& survey) {
  for (const Node& entry : field(top, "tests").children) {
    if (field(entry, "test").text != "peer_write") continue;
    for (const Node& point : field(entry, "points").children)
      note_peer_rate(probe_point(point, Test::peer_write), survey);
  }
}

}  // namespace

std::vector<Curve> read_probe_curves(const TextFile& file) {
  std::vector<Curve> curves;
  const std::optional<Node> top = parse_probe(file);
  if (!top) return curves;
  const std::vector<Node>& gpus = field(*top, "gpus").children;
  for (const Node& entry : field(*top, "tests").children) {
    const std::string& name = field(entry, "test").text;
    const auto* const known = std::ranges::find(test_names, name == "all_reduce" ? test_names.front() : name);
    // With one rank nothing crosses a link. A later probe may have more tests.
    if (known == test_names.end() || (known == test_names.begin() && count_at(entry, "ranks") < 2)) continue;
    Curve curve{.name = name,
                .at = entry.at,
                .gpu = gpus.empty() ? "" : field(gpus.front(), "name").text,
                .test = static_cast<Test>(known - test_names.begin())};
    if (curve.test == Test::collective) {
      curve.op = Op::all_reduce;
      curve.ranks = count_at(entry, "ranks");
      curve.nodes = 1;
      curve.launch = Launch::process;
      for (const Node& gpu : field(entry, "gpus").children)
        curve.devices.push_back(read_whole_number(gpu, 0, 255));
    }
    if (is_window(curve.test))
      curve.read_size =
          Bytes(static_cast<std::int64_t>(std::max<std::size_t>(1, count_at(entry, "read_bytes"))));
    for (const Node& point : field(entry, "points").children)
      curve.points.push_back(probe_point(point, curve.test));
    if (!curve.points.empty()) curves.push_back(std::move(curve));
  }
  add_remarks(*top, curves);
  if (curves.empty()) reject(top->at, "the probe measured nothing; its 'notes' say why");
  return curves;
}

bool read_probe_topology(const TextFile& file, NodeSurvey& survey) {
  const std::optional<Node> top = parse_probe(file);
  if (!top) return false;
  const std::vector<Node>& gpus = field(*top, "gpus").children;
  survey.count_gpus(gpus.size(), top->location_of("gpus"));
  survey.gpu_name = field(gpus.front(), "name").text;
  survey.capability = count_at(gpus.front(), "compute_capability");
  survey.memory = Bytes(static_cast<std::int64_t>(count_at(gpus.front(), "memory_bytes")));
  survey.device_id = count_at(gpus.front(), "device_id");
  survey.multiprocessors = count_at(gpus.front(), "multiprocessors");
  add_probed_rates(*top, survey);
  if (field(gpus.front(), "nvlinks").is_list()) add_probed_nvlinks(gpus, survey);
  const auto ran = [&](std::string_view test) {
    return std::ranges::any_of(field(*top, "tests").children,
                               [&](const Node& entry) { return field(entry, "test").text == test; });
  };
  survey.has_peer_access = ran("peer_write") || !ran("staged");
  survey.knows_peer_access = ran("peer_write") || ran("staged");

  PathMatrix matrix{.gpus = gpus.size(), .cores = std::vector<std::string>(gpus.size())};
  for (const Node& gpu : gpus) {
    matrix.paths.emplace_back();
    for (const Node& path : field(gpu, "pcie_paths").children) matrix.paths.back().push_back(path.text);
    matrix.paths.back().resize(gpus.size());
  }
  if (survey.parts.empty()) add_pcie_tree(matrix, survey);
  auto gpu = gpus.begin();
  for (NodeSurvey::Part& part : survey.parts) {
    if (part.kind != PartKind::gpu) continue;
    const Node& link = field(*gpu++, "pcie");
    const std::size_t generation = count_at(link, "generation");
    if (generation >= 3 && generation <= 8)
      part.link = {std::exp2(generation), std::clamp<std::size_t>(count_at(link, "width"), 1, 32)};
  }
  return true;
}

}  // namespace icsim
