#include "icsim/import/curves.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/import/command_line.hpp"
#include "icsim/import/copy_tests.hpp"
#include "icsim/import/json_fields.hpp"
#include "icsim/import/nccl_test.hpp"
#include "icsim/import/network_tests.hpp"
#include "icsim/import/words.hpp"

namespace icsim {
namespace {

/// Gives the choice that a line forces, in lower case and without underscores.
std::optional<std::string> choice_in(std::string_view line, const std::string& name) {
  std::optional<std::string> value = setting_in(line, name);
  if (!value) return value;
  std::erase(*value, '_');
  return lower_case(*value);
}

/// Says whether one curve continues another, since people run one size at a time and join the logs.
bool continues(const Curve& earlier, const Curve& later) {
  const auto key_of = [](const Curve& curve) {
    return std::tie(curve.op, curve.ranks, curve.nodes, curve.launch, curve.algorithm, curve.protocol,
                    curve.grouped, curve.devices, curve.hcas);
  };
  return key_of(earlier) == key_of(later) && later.points.front().size > earlier.points.back().size;
}

std::vector<Curve> curves_of(std::vector<NcclTest> tests, const TextFile& file) {
  std::vector<Curve> curves;
  std::vector<std::string> left_out;
  for (NcclTest& test : tests) {
    if (test.rows.empty()) continue;
    test.known.name = file.name;
    Curve curve = test.to_curve();
    curve.name.clear();
    if (curve.points.empty()) {
      left_out.push_back(
          fmt::format("the test at line {} is of an operation that icsim does not model", curve.at.line));
    } else if (!curves.empty() && continues(curves.back(), curve)) {
      std::ranges::copy(curve.points, std::back_inserter(curves.back().points));
      std::ranges::copy(curve.notes, std::back_inserter(curves.back().notes));
      std::ranges::copy(curve.symptoms, std::back_inserter(curves.back().symptoms));
    } else {
      curves.push_back(std::move(curve));
    }
  }
  if (left_out.empty()) return curves;
  if (curves.empty()) reject(file.at(), left_out.front() + ", like gather, scatter or hypercube");
  std::ranges::copy(left_out, std::back_inserter(curves.front().notes));
  return curves;
}

}  // namespace

void read_forced_choices(std::string_view line, Curve& curve) {
  if (const std::optional<std::string> value = choice_in(line, "ALGO")) {
    const bool is_one = value == "ring" || value == "tree" || value == "nvls";
    curve.algorithm = is_one ? *value : value == "nvlstree" ? "nvls_tree" : "";
  }
  if (const std::optional<std::string> value = choice_in(line, "PROTO")) {
    const auto named =
        std::ranges::find(protocols, value, [](Protocol protocol) { return lower_case(name_of(protocol)); });
    curve.protocol = named != protocols.end() ? std::optional(*named) : std::nullopt;
  }
}

std::vector<Curve> read_curves(const TextFile& file) {
  const std::string name = std::filesystem::path(file.name).filename().string();
  for (const auto reader : {read_probe_curves, read_p2p_test, read_nvbandwidth, read_osu, read_perftest}) {
    std::vector<Curve> copies = reader(file);
    for (Curve& curve : copies) curve.name = fmt::format("{}: {}", name, curve.name);
    if (!copies.empty()) return copies;
  }
  const bool is_json = looks_like_json(file);
  std::vector<Curve> curves =
      curves_of(is_json ? std::vector{read_nccl_json(file)} : read_nccl_log(file), file);
  if (curves.empty() && !is_json) curves = read_curve_table(file);
  if (curves.empty() &&
      (file.has("Link 0:") || file.has("NVLink information") || file.has(" X ") || file.has("XGMI")))
    reject(file.at(), "this looks like a topology, which holds no times; give it to icsim import");
  if (curves.empty())
    reject(
        file.at(),
        "found no measured times; expected the output of icsim-probe, nccl-tests, p2pBandwidthLatencyTest, "
        "nvbandwidth, the OSU benchmarks or ib_write_bw, or a CSV file with columns size and time");
  for (Curve& curve : curves) {
    if (curve.name.empty()) curve.name = curves.size() > 1 ? fmt::format("{}:{}", name, curve.at.line) : name;
  }
  return curves;
}

}  // namespace icsim
