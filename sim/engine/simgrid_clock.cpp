#include "icsim/engine/simgrid_clock.hpp"

#include <array>
#include <csignal>

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>

#include "icsim/network/simgrid_versions.hpp"

namespace icsim {
namespace {

namespace s4u = simgrid::s4u;

/// Presents icsim's model to SimGrid as one of its resource models. SimGrid asks a model that is "not
/// idempotent" last, so this one may run ahead by itself. That is several times faster than returning to
/// SimGrid for each packet.
class HostedModel final : public simgrid::kernel::resource::Model {
 public:
  explicit HostedModel(std::function<double()> run_ahead)
      : Model("icsim"), run_ahead_(std::move(run_ahead)) {}

  bool next_occurring_event_is_idempotent() override { return false; }
  double next_occurring_event(double others_next) override {
    const double ours = run_ahead_();
    return others_next < 0 || ours < others_next ? ours : -1;
  }
  void update_actions_state(double /*now*/, double /*elapsed*/) override {}

 private:
  std::function<double()> run_ahead_;
};

class SimGridClock final : public Clock {
 public:
  SimGridClock() : engine_(&argument_count_, arguments_.data()) {
    // SimGrid's signal handlers print actor lists and backtraces, which mean nothing to icsim's users.
    for (const int signal : {SIGINT, SIGSEGV, SIGBUS}) static_cast<void>(std::signal(signal, SIG_DFL));
    simgrid_versions::make_root_zone();
    engine_.add_model(std::make_shared<HostedModel>([this] {
      run_hosted_model();
      const std::optional<Seconds> next = next_instant();
      return next ? std::max(0.0, next->value() - s4u::Engine::get_clock()) : -1;
    }));
  }

  void run() override { engine_.run(); }

 private:
  void wake_at(Seconds time) override {
    simgrid::kernel::timer::Timer::set(time.value(), [this] { run_next_instant(); });
  }

  /// These options replace SimGrid's defaults, which model TCP's window and acknowledgements and have a
  /// coarse clock.
  std::array<std::string, 8> options_{"icsim",
                                      "--log=root.thresh:critical",
                                      "--cfg=network/model:CM02",
                                      "--cfg=network/TCP-gamma:0",
                                      "--cfg=network/crosstraffic:0",
                                      "--cfg=network/optim:Full",
                                      simgrid_versions::precision_option,
                                      "--cfg=debug/clean-atexit:no"};
  int argument_count_ = static_cast<int>(options_.size());
  std::vector<char*> arguments_ = [this] {
    std::vector<char*> pointers;
    for (std::string& option : options_) pointers.push_back(option.data());
    pointers.push_back(nullptr);
    return pointers;
  }();
  s4u::Engine engine_;
};

}  // namespace

std::unique_ptr<Clock> start_simgrid_clock() { return std::make_unique<SimGridClock>(); }

}  // namespace icsim
