#include "icsim/study/nearest_machine.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/study/calibrator.hpp"

namespace icsim {
namespace {

enum class Wiring { switched, direct, pcie };
constexpr std::array<std::string_view, 3> wiring_names{"through NVSwitches", "directly", "over PCIe"};

Wiring wiring_of(const Platform& platform) {
  for (const ChannelId id : platform.channels_from(platform.gpus().at(0))) {
    const Channel& channel = platform.channel(id);
    if (platform.device(channel.to).kind == DeviceKind::gpu) return Wiring::direct;
    if (channel.spec->type == "nvlink") return Wiring::switched;
  }
  return Wiring::pcie;
}

std::string machine_of(const GpuProduct& product) {
  if (product.form == GpuProduct::Form::card) return "pcie_8gpu";
  return product.platform.is_map() ? product.platform.find("base")->text : product.platform.text;
}

class StartChooser {
 public:
  explicit StartChooser(const CalibrationSetup& setup)
      : setup_(setup), base_(machine_named(setup.base, setup.folder)), start_{{.base = setup.base}} {
    const std::vector<std::string> bundled = bundled_names("platform");
    is_bundled_ = std::ranges::count(bundled, lower_case(setup.base)) > 0;
    if (!base_.gpus().empty()) own_ = product_named(base_.device(base_.gpus().front()).known_as);
  }

  Start for_product(const GpuProduct& product, const Curve& curve) && {
    const std::string reason = fmt::format("{} ran on {}", curve.name, curve.gpu);
    if (is_bundled_ && &product != own_) {
      // A GH200's board has direct links, unlike the machine that it takes its link types from.
      const bool has_own_mesh =
          product.form == GpuProduct::Form::superchip && product.generation == Generation::hopper;
      move_to(machine_of(product),
              has_own_mesh ? Wiring::direct : wiring_of(machine_named(machine_of(product), setup_.folder)),
              reason);
      if (product_named(curve.gpu) != nullptr) start_.file.product = &product;
    }
    if (!base_.gpus().empty() && base_.device(base_.gpus().front()).known_as == "unknown")
      start_.file.product = product_named(curve.gpu);
    if (product.generation != machine_named(start_.file.base, setup_.folder).software().generation)
      set_generation(start_.file, product.generation, reason);
    return std::move(start_);
  }

  /// Chooses the start by how well each machine predicts `sample`, which is one curve of a collective.
  Start by_fit(const std::vector<Curve>& sample) && {
    if (is_bundled_) choose_machine(sample);
    if (start_.file.base == setup_.base && !start_.is_wired_otherwise &&
        (own_ == nullptr || wiring_of(base_) != Wiring::switched))
      choose_generation(sample);
    return std::move(start_);
  }

 private:
  static void set_generation(CalibratedFile& file, Generation generation, const std::string& reason) {
    file.generation = name_of(generation);
    file.generation_source = reason;
  }

  void move_to(const std::string& machine, Wiring wiring, const std::string& reason) {
    if (machine == lower_case(setup_.base) && wiring == wiring_of(base_)) return;
    start_.is_wired_otherwise = wiring != wiring_of(base_) || base_.torus();
    const auto joined = [](Wiring kind) { return wiring_names.at(static_cast<std::size_t>(kind)); };
    if (start_.is_wired_otherwise) {
      start_.notes.push_back(fmt::format(
          "The base is wired otherwise than the machine: {}, whose GPUs are joined {}, and {} joins its own "
          "{}. The fit will not carry over to other "
          "operations, so the result is not marked as calibrated. Make a base with icsim import{}.",
          reason, joined(wiring), base_.name(), base_.torus() ? "in a torus" : joined(wiring_of(base_)),
          wiring_of(machine_named(machine, setup_.folder)) == wiring ? ", or start from " + machine : ""));
      return;
    }
    start_.file.base = machine;
    start_.notes.push_back(
        fmt::format("It starts from {} in place of {}, since that is the nearest known machine: {}.", machine,
                    base_.name(), reason));
  }

  double cost_with_fitted_links(const std::vector<Curve>& sample, const CalibratedFile& file) const {
    const Calibrator calibrator(sample, setup_, file);
    return calibrator.fit(calibrator.start(), FitParameter::Kind::overhead, false, 2).cost;
  }

  /// Another machine replaces the base only if it predicts the curve twice as well without a fit, and about
  /// as well once the links of both are fitted.
  void choose_machine(const std::vector<Curve>& sample) {
    const Curve& curve = sample.front();
    double to_beat = Calibrator(sample, setup_, start_.file).start().cost / 2;
    std::string nearest;
    for (const std::string machine :
         {"dgx_a100", "hgx_h100", "hgx_h800", "hgx_b200", "gb200_nvl72", "dgx1_v100", "pcie_8gpu"}) {
      const Platform other = machine_named(machine, setup_.folder);
      const auto is_missing = [&](std::size_t gpu) { return gpu >= other.gpus().size(); };
      if (machine == base_.name() || other.gpus().size() * curve.nodes < curve.ranks ||
          std::ranges::any_of(curve.devices, is_missing))
        continue;
      // A machine with another wiring must be nearer still, since a slow link can look like another wiring.
      const double cost = Calibrator(sample, setup_, {.base = machine}).start().cost *
                          (wiring_of(other) == wiring_of(base_) ? 1 : 1.5);
      if (cost < to_beat) std::tie(nearest, to_beat) = std::pair(machine, cost);
    }
    if (nearest.empty() ||
        cost_with_fitted_links(sample, {.base = nearest}) > cost_with_fitted_links(sample, start_.file) * 1.1)
      return;
    move_to(nearest, wiring_of(machine_named(nearest, setup_.folder)),
            fmt::format("{} is most like {}", curve.name, nearest));
    if (start_.is_wired_otherwise) return;
    start_.file.product = own_;
    start_.notes.emplace_back(
        "No file names the GPU, so its memory and FLOP/s stay those of the base that was given.");
  }

  /// The generation sets NCCL's choices, which no figure can make up for.
  void choose_generation(const std::vector<Curve>& sample) {
    double to_beat = cost_with_fitted_links(sample, start_.file) * 0.6;
    for (const Generation other :
         {Generation::volta, Generation::ampere, Generation::hopper, Generation::blackwell}) {
      CalibratedFile candidate = start_.file;
      set_generation(candidate, other, fmt::format("fits {} best", sample.front().name));
      const double cost =
          other == base_.software().generation ? to_beat : cost_with_fitted_links(sample, candidate);
      if (cost < to_beat) std::tie(start_.file, to_beat) = std::pair(candidate, cost);
    }
  }

  const CalibrationSetup& setup_;
  Platform base_;
  Start start_;
  bool is_bundled_ = false;
  const GpuProduct* own_ = nullptr;
};

}  // namespace

Start choose_start(const std::vector<Curve>& curves, const CalibrationSetup& setup) {
  std::vector<Curve> sample;
  for (const Curve& curve : curves) {
    if (const GpuProduct* product = product_like(curve.gpu))
      return StartChooser(setup).for_product(*product, curve);
    if (curve.test == Test::collective && curve.stack != Stack::ideal &&
        (sample.empty() || curve.ranks < sample.front().ranks))
      sample = {curve};
  }
  return sample.empty() ? Start{{.base = setup.base}} : StartChooser(setup).by_fit(sample);
}

}  // namespace icsim
