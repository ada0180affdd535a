#include "icsim/study/plan_setup.hpp"

#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

constexpr std::array<std::string_view, 3> disaggregate_names{"either", "never", "always"};

PlanSetup::Site read_site(const Node& node) {
  using Site = PlanSetup::Site;
  using Keys = Schema<Site>;
  const auto change = [](const Node& value, Site& site) { site.changes.push_back({value.key, value}); };
  static const Keys schema("a plan's platform",
                           {Keys::required({"platform", "as in a scenario", change}),
                            {"nodes", "the most to use", change},
                            {"price", "of a GPU for an hour", &Site::price, read_positive_number}});
  return node.is_map() ? schema.read(node) : Site{{{"platform", node}}};
}

}  // namespace

PlanSetup read_plan_setup(const Node* map) {
  static const Schema<PlanSetup> schema(
      "a plan",
      {{"goal", "latency, gpu_seconds or cost", &PlanSetup::goal, one_of<Goal>(goal_names)},
       {"platforms", "to compare: names, paths, or maps of platform, nodes and price",
        [](const Node& list, PlanSetup& setup) {
          for (const Node& item : list.items()) setup.sites.push_back(read_site(item));
        }},
       {"price", "of a GPU for an hour, in any currency", &PlanSetup::price, read_positive_number},
       {"power_budget", "in place of each platform's own", &PlanSetup::power_budget, read_power},
       {"layouts", "to try, like [{tp: 8}, {tp: 2, ep: 4}]; all valid ones unless given",
        [](const Node& list, PlanSetup& setup) { setup.layouts = list.items(); }},
       {"disaggregate", "whether prompts get a pool of their own: either, never or always",
        &PlanSetup::disaggregate, one_of<PlanSetup::Disaggregate>(disaggregate_names)},
       {"shortlist", "how many layouts are simulated", &PlanSetup::shortlist, whole_number(1, 10'000)},
       {"error", "the share by which candidates must differ to be told apart", &PlanSetup::error,
        read_share}});
  PlanSetup setup = map != nullptr ? schema.read(*map) : PlanSetup();
  if (setup.sites.empty()) setup.sites.emplace_back();
  for (PlanSetup::Site& site : setup.sites) {
    if (!site.price) site.price = setup.price;
    if (map != nullptr && setup.goal == Goal::cost && !site.price)
      reject(map->location_of("goal"),
             "the goal 'cost' needs a 'price' for a GPU-hour, for the plan or for each platform");
  }
  return setup;
}

}  // namespace icsim
