#include "icsim/workload/llm/placement.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 6> dispatch_names{"direct",     "forwarded", "one_sided",
                                                         "all_to_all", "none",      "auto"};

/// Gives the number of neighbouring ranks that hold one whole set of experts.
std::size_t span_of_experts(const Step& step) {
  const Parallel& parallel = step.parallel;
  return step.trains() || parallel.ep == 1 ? parallel.tp * parallel.ep : parallel.replica_gpus();
}

/// The ranks are cut into runs of one length. A run *straddles* if it lies in more NVLink domains than it
/// needs, and `count` runs do.
struct Straddling {
  std::size_t count = 0;
  std::span<const DeviceId> first;
  std::size_t domains = 0;
};

Straddling straddling(const Step& step, const Platform& platform, std::size_t length, std::size_t needed) {
  Straddling found;
  for (std::size_t start = 0; start < step.gpus.size(); start += length) {
    const std::span<const DeviceId> gpus = std::span(step.gpus).subspan(start, length);
    std::set<std::size_t> domains;
    for (const DeviceId gpu : gpus) domains.insert(platform.device(gpu).domain);
    if (domains.size() > needed && found.count++ == 0) found = {1, gpus, domains.size()};
  }
  return found;
}

bool has_experts_in_one_domain(const Step& step, const Platform& platform) {
  return straddling(step, platform, span_of_experts(step), 1).count == 0;
}

/// Says how to give each domain `used` ranks.
std::string fix_for_straddling(const Step& step, const Platform& platform, std::size_t used,
                               std::size_t size) {
  const std::size_t per_node = platform.gpus().size() / platform.nodes();
  const bool takes_first_gpus = std::equal(step.gpus.begin(), step.gpus.end(), platform.gpus().begin());
  if (takes_first_gpus && size > per_node && used % per_node == 0)
    return fmt::format("give the job {} GPUs in each of {}, with --set platform.cluster.domain.nodes={}",
                       used, counted((step.gpus.size() + used - 1) / used, "domain"), used / per_node);
  return fmt::format("list 'gpus' so that each group lies together, with {} GPUs from each domain", used);
}

}  // namespace

std::size_t domain_size(const Platform& platform) {
  std::map<std::size_t, std::size_t> sizes;
  std::size_t largest = 0;
  for (const DeviceId gpu : platform.gpus())
    largest = std::max(largest, ++sizes[platform.device(gpu).domain]);
  return largest;
}

std::vector<std::size_t> domains_of_expert_ranks(const Step& step, const Platform& platform) {
  std::vector<std::size_t> domains(step.parallel.expert_ranks());
  for (std::size_t rank = 0; rank < step.parallel.replica_gpus(); ++rank) {
    const ExpertPlace place = expert_place(step.parallel, rank, step.trains());
    if (place.set == 0 && place.shard == 0) domains[place.rank] = platform.device(step.gpus[rank]).domain;
  }
  return domains;
}

void read_dispatch(const Node* node, const Platform& platform, Step& step) {
  const std::size_t choice = node != nullptr ? read_choice(*node, dispatch_names) : dispatch_names.size() - 1;
  step.chooses_dispatch = dispatch_names.at(choice) == "auto";
  if (node == nullptr || step.chooses_dispatch) return;
  step.routing.dispatch = static_cast<Routing::Dispatch>(choice);
  if (step.routing.dispatch == Routing::Dispatch::none && step.parallel.ep > 1)
    reject(node->at,
           "dispatch: with none, every GPU must have all the tokens; use 'ep: 1', and 'expert_tp: 1'");
  if (step.routing.dispatch == Routing::Dispatch::one_sided && !has_experts_in_one_domain(step, platform))
    reject(
        node->at,
        "dispatch: one_sided reaches only into its own NVLink domain, and these experts lie in several; use "
        "auto, or fewer EP ranks");
}

Routing::Dispatch dispatch_of(const Step& step, const Platform& platform) {
  if (!step.chooses_dispatch) return step.routing.dispatch;
  // DeepEP assumes that an NVLink domain is one node, so domains of a whole rack use other kernels.
  const bool has_racks = domain_size(platform) > platform.gpus().size() / platform.nodes();
  if (has_racks && has_experts_in_one_domain(step, platform)) return Routing::Dispatch::one_sided;
  return step.phase == StepPhase::decode ? Routing::Dispatch::direct : Routing::Dispatch::forwarded;
}

std::string_view name_of(Routing::Dispatch dispatch) {
  return dispatch_names.at(static_cast<std::size_t>(dispatch));
}

std::optional<std::string> warning_of_straddling(const Step& step, const Platform& platform) {
  const std::size_t size = domain_size(platform);
  const std::size_t experts = step.parallel.expert_ranks() > 1 ? span_of_experts(step) : 1;
  // EP is checked first, because a fix for it also fixes TP.
  for (const auto& [name, length] : {std::pair{"EP", experts}, {"TP", step.parallel.tp}}) {
    const std::size_t needed = (length + size - 1) / size;
    const Straddling found = straddling(step, platform, length, needed);
    if (found.count == 0 || length % needed != 0) continue;
    const std::size_t used = needed > 1 ? length / needed : size / length * length;
    return fmt::format(
        "{} of {} {} groups straddle NVLink domains though they need not, which sends their traffic over the "
        "network: that of {} to {} lies in {} domains, and {} would hold it; {}",
        found.count, step.gpus.size() / length, name, platform.device(found.first.front()).name,
        platform.device(found.first.back()).name, found.domains, needed,
        fix_for_straddling(step, platform, used, size));
  }
  return std::nullopt;
}

}  // namespace icsim
