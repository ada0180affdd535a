#include "icsim/program/serving.hpp"

#include <algorithm>

namespace icsim {

Limit ServingResult::limit() const {
  if ((kept_waiting + preemptions) * 10 > requests) return {Limit::Kind::kv_capacity};
  if (steps.empty()) return {};
  return std::ranges::max(steps, {}, [](const Step& step) { return step.time * step.weight; }).limit;
}

}  // namespace icsim
