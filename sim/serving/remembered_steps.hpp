// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance_steps.hpp"
#include "icsim/serving/link_sharing.hpp"

namespace icsim::serving {

/// Models a step's time without running it, from remembered simulations of like steps on the same GPUs and
/// links. A stage takes
///
///     max(launching, layers x slowdown + (attention + head) / speed) + host / speed
///
/// `layers` comes from StepTimes, and includes all the step's traffic. `slowdown` is that of a few layers
/// beside the other traffic on the instance's links, and is remembered by the instance's contention (see
/// LinkSharing). Attention, the head and the host send nothing, so the operator model prices them for each
/// step, at the `speed` of the slowest GPU. When the contention or the health changes in mid-step, the rest
/// of the step takes its share of the new time.
///
/// The model omits the course of events within a step. docs/serving.md gives its error against LiveSteps.
class RememberedSteps final : public InstanceSteps {
 public:
  /// `sharing` is null if nothing else can use or change the links.
  RememberedSteps(const InstancePlace& at, InstanceClass& like, LinkSharing* sharing);

  void run(std::size_t stage, const StepWork& work, OnEnd on_end) override;
  void send(std::size_t stage, const StepWork& work, OnEnd on_end) override;
  void abandon() override;
  void follow(const Health& health) override;
  void add_to(StepTotals& totals) override;
  std::string obstacle() const override { return obstacle_; }

 private:
  /// A use counts how often a sample was taken. The sample's links are those of the class's first instance if
  /// `is_of_class`, and otherwise this instance's. With `is_for_any_rank`, its fullest rank, or the one that
  /// a KV cache goes to, may stand for any. A sample of a few layers adds only its stalls, and no bytes.
  struct Use {
    const StepSample* sample = nullptr;
    bool is_of_class = false;
    bool is_for_any_rank = false;
    bool adds_bytes = false;
    double times = 0;
  };
  /// These are indices into `uses_`, with their weights.
  using Uses = boost::container::small_vector<std::pair<std::size_t, double>, 8>;

  /// This is the step that is running on a stage.
  struct Running {
    const StepWork* step = nullptr;
    StageWork work;
    OnEnd on_end;
    Seconds start;
    /// This share of the step was left at `since`.
    double left = 1;
    Seconds since;
    /// A scheduled end counts only if this number has not changed since it was scheduled.
    std::uint32_t version = 0;

    // These describe the whole step, under the conditions that have held from `since` on.
    bool is_blocked = false;
    TimeSplit split;
    Seconds lost;
    Uses beside;

    // These are kept from step to step, for as long as the shape and the number of sequences stay.
    std::optional<StepShape> shape;
    Uses layers;
    std::size_t sequences = 0;
    Seconds head;
    Seconds host;
  };

  /// A comparison holds a few layers of one shape, simulated alone and under one contention. Steps have met
  /// that contention for about `exposure`.
  struct Comparison {
    bool is_known = false;
    StepSample alone;
    StepSample beside;
    Seconds exposure;
  };

  const Comparison* compare(std::size_t stage, const StepShape& shape, const StepTimes::Ranks& hit,
                            const LinkSharing::Contention& contention, Seconds exposure);
  StepTimes::Ranks ranks_behind(std::span<const ChannelId> channels);
  bool is_healthy() const { return times_ == &like_.times; }
  std::size_t use_of(const Use& use);
  bool look_up(std::size_t stage, StagePart part, const StepShape& shape, Uses& uses);
  void price(std::size_t stage);
  void price_contention(std::size_t stage, const LinkSharing::Contention& contention, Seconds layers);
  LinkSharing::StepLoad load_of(const Running& running) const;
  void settle(std::size_t stage);
  void plan_end(std::size_t stage);
  void end(std::size_t stage);
  void follow_traffic();
  void change(const std::function<void()>& apply);
  StepTotals spread_over_ranks(const StepTotals& totals) const;

  InstanceClass& like_;
  LinkSharing* sharing_;
  LinkSharing::Tenant tenant_;
  std::unordered_map<ChannelId, std::pair<Tier, double>> tier_shares_;
  std::optional<LinkSharing::Contention> contention_;
  /// These are indexed by stage.
  std::vector<Running> running_;
  std::vector<double> speeds_;
  /// The key is a list of faults. Each is a link, its working sub-links and their speed, or else a GPU,
  /// `no_index` and its speed.
  std::map<std::vector<std::tuple<std::size_t, std::size_t, double>>, StepTimes> by_faults_;
  StepTimes* times_ = &like_.times;
  std::map<std::tuple<const StepTimes*, std::size_t, StepShape, LinkSharing::Contention>, Comparison>
      comparisons_;
  /// These are indexed by whether a step has prompts.
  std::array<const Comparison*, 2> last_comparisons_{};
  Seconds exposure_;
  /// For each channel, these are the indices of the instance's GPUs whose tokens it carries.
  std::unordered_map<ChannelId, std::vector<std::size_t>> nearest_gpus_;
  std::vector<Use> uses_;
  std::unordered_map<const StepSample*, std::size_t> places_;
  /// These sends wait for a link to return.
  std::vector<std::function<void()>> stranded_;
  std::size_t failures_ = 0;
  std::string obstacle_;
};

}  // namespace icsim::serving
