#pragma once

#include <string>

#include "icsim/core/node.hpp"
#include "icsim/program/capacity_plan.hpp"

namespace icsim {

std::string plan_text(const CapacityPlan& plan);
std::string plan_json(const std::string& scenario_name, const CapacityPlan& plan);
std::string plan_page(const std::string& scenario_name, const CapacityPlan& plan, const Node& inputs);

}  // namespace icsim
