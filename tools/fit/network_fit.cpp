#include "fit/network_fit.hpp"

#include <map>

#include <fmt/format.h>

#include "fit/collection.hpp"
#include "icsim/cli/arguments.hpp"
#include "icsim/core/text.hpp"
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
  for (Curve& curve : read_curves(TextFile::load(folder / "curves.csv"))) curves[curve.name] = curve;
  for (const FabricCurve& each : fabric_curves(folder)) curves[each.curve.name] = each.curve;
  for (auto& [name, curve] : curves) {
    std::erase_if(curve.points, [](const Curve::Point& point) { return point.size < Bytes(1024); });
    curve.launch = Launch::process;
    curve.stack = Stack::nccl;
  }
  // When this curve was published (aws-samples/aws-efa-eks at 9933d7f), the job beside it forced the
  // algorithm. Later versions of the job also force the protocol.
  read_forced_choices("NCCL_ALGO=Ring", curves.at("a100_16_all_reduce_3"));
  return curves;
}

/// These are the figures of a preset that are fitted, as overrides of a platform.
using Figures = std::vector<std::string>;

/// The fit tries seven values of a figure, starting at `least` and multiplying by `factor` each time.
struct Axis {
  static constexpr int steps = 7;

  const char* key;
  double least;
  double factor;
  const char* unit;

  std::string at(int step) const {
    return fmt::format("{}={:.3g}{}", key, least * std::pow(factor, step), unit);
  }
};

std::vector<Axis> axes_of(const std::string& preset) {
  const Axis overhead{"link_types.network.software_overhead", preset == "efa" ? 8 : 1.5, 1.3, "us"};
  if (preset == "roce") return {overhead};
  return {overhead, {"software.network.ll_rate", 0.3, 1.4, "GB/s"}};
}

std::vector<double> errors_of(const Cluster& cluster, const Curve& curve, Figures figures,
                              Fidelity fidelity) {
  figures.push_back(fmt::format("cluster.network.preset={}", cluster.preset));
  Node platform = resolve_platform(parse_yaml_argument(cluster.platform, Location::of(curve.name)), {});
  for (const std::string& assignment : figures) {
    const Override change = parse_override(assignment, curve.name);
    set_at_path(platform, change.key, change.value);
  }
  const Comparison comparison = Predictor{platform, fidelity, available_cores()}.compare(curve);
  std::vector<double> errors;
  for (std::size_t i = 0; i < curve.points.size(); ++i) errors.push_back(comparison.error(i));
  return errors;
}

/// A Fit fits a preset to its curves, with or without one of them, by trying one figure at a time.
class Fit {
 public:
  explicit Fit(const std::map<std::string, Curve>& curves) : curves_(curves) {}

  Figures best(const std::string& preset, const std::string& left_out = "") {
    const std::vector<Axis> axes = axes_of(preset);
    Figures best;
    for (const Axis& axis : axes) best.push_back(axis.at(Axis::steps / 2));
    for (Figures before; std::exchange(before, best) != best;) {
      for (std::size_t i = 0; i < axes.size(); ++i) {
        Figures tried = best;
        for (int step = 0; step < Axis::steps; ++step) {
          tried[i] = axes[i].at(step);
          if (loss_of(preset, tried, left_out) < loss_of(preset, best, left_out)) best = tried;
        }
      }
    }
    return best;
  }

  std::string text() {
    std::string lines;
    for (const char* preset : {"roce", "efa", "slingshot"})
      lines += fmt::format("{}: {}\n", preset, fmt::join(best(preset), " "));
    return lines;
  }

 private:
  double loss_of(const std::string& preset, const Figures& figures, const std::string& left_out) {
    double sum = 0;
    for (const Cluster& cluster : clusters()) {
      for (const std::string& name : cluster.curves) {
        if (cluster.preset != preset || name == left_out) continue;
        const auto [known, is_new] = losses_.try_emplace({name, figures});
        if (is_new) known->second = mean_loss(cluster, curves_.at(name), figures);
        sum += known->second;
      }
    }
    return sum;
  }

  /// The loss grows only with the logarithm of an error beyond 20 %, so that one odd cluster cannot pull the
  /// figures far. The figures act on the small sizes, at which nothing is congested, so those sizes and the
  /// analytic fidelity are enough.
  static double mean_loss(const Cluster& cluster, Curve curve, const Figures& figures) {
    std::erase_if(curve.points, [](const Curve::Point& point) { return point.size > Bytes(8 << 20); });
    if (curve.points.empty()) return 0;
    double sum = 0;
    for (const double error : errors_of(cluster, curve, figures, Fidelity::analytic))
      sum += std::log1p(std::abs(std::log1p(error)) / 0.2);
    return sum / static_cast<double>(curve.points.size());
  }

  const std::map<std::string, Curve>& curves_;
  std::map<std::pair<std::string, Figures>, double> losses_;
};

std::string row_of(const std::string& name, const std::vector<double>& errors) {
  const ErrorSummary summary = ErrorSummary::of(errors);
  return fmt::format("| {} | {} | {} | {} |\n", name, summary.points, percent(summary.median),
                     percent(summary.worst));
}

}  // namespace

std::string answer_on_networks(const std::string& task, const std::filesystem::path& folder) {
  constexpr std::size_t few_ranks = 16;
  const std::map<std::string, Curve> curves = curves_in(folder);
  if (task == "figures") return Fit(curves).text();
  std::optional<Fit> fit = task == "held-out" ? std::optional<Fit>(curves) : std::nullopt;
  std::string table = fmt::format("{}| {} | Points | Median | Worst |\n|---|---|---|---|\n",
                                  fit ? fit->text() + '\n' : "", fit ? "Held out" : "Fitted");
  std::vector<double> all;
  for (const Cluster& cluster : clusters()) {
    for (const std::string& name : cluster.curves) {
      const Curve& curve = curves.at(name);
      if (task == "quick" && curve.ranks > few_ranks) continue;
      const std::vector<double> errors =
          errors_of(cluster, curve, fit ? fit->best(cluster.preset, name) : Figures(), Fidelity::packet);
      table += row_of(fmt::format("{}, `{}`", cluster.preset, name), errors);
      all.insert(all.end(), errors.begin(), errors.end());
    }
  }
  return task == "quick" ? table : table + row_of("all networks", all);
}

}  // namespace icsim::fit
