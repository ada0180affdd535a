#include "fit/network_fit.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/core/workers.hpp"
#include "icsim/core/yaml.hpp"
#include "icsim/import/curves.hpp"
#include "icsim/platform/platform_file.hpp"
#include "icsim/study/validate.hpp"

namespace icsim::fit {
namespace {

/// These nodes are written from their public descriptions. Each has four GPUs in a mesh of NVLinks.
std::string meshed_node(const char* generation, const char* product, int nvlinks, int nics,
                        const char* pcie_rate) {
  return fmt::format(R"({{software: {{generation: {}}},
    link_types: {{nvlink: {{bandwidth: 25GB/s, payload: 256B, header: 32B, latency: 100ns, software_overhead: 522ns}},
                 pcie: {{bandwidth: {}, payload: 256B, header: 24B, latency: 100ns}}, network: {{bandwidth: 200Gb/s}}}},
    devices: {{gpu: {{kind: gpu, product: {}, count: 4}}, bus: {{kind: switch, count: {}, latency: 200ns, reduces: false}},
              nic: {{kind: nic, count: {}}}}},
    links: [{{between: [gpu, gpu], type: nvlink, count: {}}}, {{between: [gpu, bus], type: pcie, wiring: in_order}},
            {{between: [nic, bus], type: pcie, wiring: in_order}}],
    cluster: {{network: {{topology: fat_tree, type: network}}}}}})",
                     generation, pcie_rate, product, nics, nics, nvlinks);
}

struct Cluster {
  const char* preset;
  std::string platform;
  std::vector<std::string> curves;
};

std::vector<Cluster> clusters() {
  return {{"roce", "{base: hgx_b200}", {"b200_16_all_reduce_1"}},
          {"roce", "{base: dgx_a100}", {"oke_a100_16_all_reduce"}},
          {"roce", "{base: gb300_nvl72, cluster: {domain: {nodes: 16}}}", {"oci_gb300_128_all_to_all"}},
          {"efa", "{base: hgx_h100}", {"h100_16_all_reduce_2", "p5_nccl2.22_16_all_reduce"}},
          // A p4d has one NIC of 100 Gb/s for two GPUs.
          {"efa",
           "{base: dgx_a100, devices: {nic: {count: 4}}, link_types: {network: {bandwidth: 100Gb/s}}}",
           {"a100_16_all_reduce_3"}},
          {"slingshot",
           meshed_node("ampere", "a100", 4, 2, "31.5GB/s"),
           {"a100_8_all_reduce_5", "a100_32_all_reduce_1"}},
          {"slingshot",
           meshed_node("hopper", "h100", 6, 4, "63GB/s"),
           {"gh200_8_all_reduce_1", "gh200_64_all_reduce_1", "alps_256_all_reduce"}}};
}

std::map<std::string, Curve> curves_in(const std::filesystem::path& folder) {
  std::map<std::string, Curve> curves;
  for (const char* name : {"curves.csv", "fabric_curves.csv"}) {
    for (Curve& curve : read_curves(TextFile::load(folder / name))) {
      std::erase_if(curve.points, [](const Curve::Point& point) { return point.size < Bytes(1024); });
      curve.launch = Launch::process;
      curve.stack = Stack::nccl;
      curves[curve.name] = std::move(curve);
    }
  }
  return curves;
}

/// Gives a curve's relative errors, with this overhead or else the preset's own.
std::vector<double> errors_of(const Cluster& cluster, const Curve& curve, std::optional<Seconds> overhead) {
  const Location here = Location::of(curve.name);
  Node platform = resolve_platform(parse_yaml_argument(cluster.platform, here), {});
  set_at_path(platform, "cluster.network.preset", parse_yaml_argument(cluster.preset, here));
  if (overhead)
    set_at_path(platform, "link_types.network.software_overhead",
                parse_yaml_argument(fmt::format("{}s", overhead->value()), here));
  // Nothing is congested in these curves, so the analytic fidelity serves the many runs of a fit.
  const Comparison comparison =
      Predictor{platform, overhead ? Fidelity::analytic : Fidelity::packet, available_cores()}.compare(curve);
  std::vector<double> errors;
  for (std::size_t i = 0; i < curve.points.size(); ++i) errors.push_back(comparison.error(i));
  return errors;
}

/// The overheads that are tried rise by a fifth each, from 1 µs to 46 µs.
constexpr std::size_t overheads = 22;
Seconds overhead_at(std::size_t step) { return Seconds(1e-6 * std::pow(1.2, static_cast<double>(step))); }

/// These are one curve's errors at each overhead.
struct Trials {
  std::string preset;
  std::string name;
  std::vector<std::vector<double>> errors;
};

/// Gives the step with the least sum of absolute logarithmic errors, in which each curve but one counts
/// alike.
std::size_t best_step(const std::vector<Trials>& all, const std::string& preset, const Trials* left_out) {
  std::array<double, overheads> costs{};
  for (const Trials& curve : all) {
    for (std::size_t step = 0; step < overheads && curve.preset == preset && &curve != left_out; ++step) {
      for (const double error : curve.errors[step])
        costs.at(step) += std::abs(std::log1p(error)) / static_cast<double>(curve.errors[step].size());
    }
  }
  return static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());
}

class ErrorTable {
 public:
  void add(const std::string& preset, const std::string& name, const std::vector<double>& errors) {
    const ErrorSummary summary = ErrorSummary::of(errors);
    rows_ += fmt::format("| {} | {} | {} | {} | {} |\n", preset, name, summary.points,
                         percent(summary.median), percent(summary.worst));
    all_.insert(all_.end(), errors.begin(), errors.end());
  }
  std::string finish() {
    add("all", "", std::vector(all_));
    return "| Preset | Curve | Points | Median | Worst |\n|---|---|---|---|---|\n" + rows_;
  }

 private:
  std::string rows_;
  std::vector<double> all_;
};

}  // namespace

std::string answer_on_networks(const std::string& task, const std::filesystem::path& folder) {
  constexpr std::size_t few_ranks = 32;
  const std::map<std::string, Curve> curves = curves_in(folder);
  const bool fits = task == "figures" || task == "held-out";
  ErrorTable table;
  std::vector<Trials> all;
  for (const Cluster& cluster : clusters()) {
    for (const std::string& name : cluster.curves) {
      const Curve& curve = curves.at(name);
      if (task == "quick" && curve.ranks > few_ranks) continue;
      if (!fits) table.add(cluster.preset, name, errors_of(cluster, curve, std::nullopt));
      Trials& trials = all.emplace_back(Trials{cluster.preset, name});
      for (std::size_t step = 0; step < overheads && fits; ++step)
        trials.errors.push_back(errors_of(cluster, curve, overhead_at(step)));
    }
  }
  if (!fits) return table.finish();
  std::set<std::string> figures;
  for (const Trials& curve : all) {
    table.add(curve.preset, curve.name, curve.errors[best_step(all, curve.preset, &curve)]);
    figures.insert(fmt::format("{}: software_overhead: {}\n", curve.preset,
                               to_text(overhead_at(best_step(all, curve.preset, nullptr)))));
  }
  return fmt::format("{}{}", fmt::join(figures, ""), task == "figures" ? "" : '\n' + table.finish());
}

}  // namespace icsim::fit
