// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving.hpp"

namespace icsim::serving {

/// Each is `max_simulated_time` until it has happened.
struct RequestTimes {
  Seconds arrival = max_simulated_time;
  Seconds first_token = max_simulated_time;
  Seconds finish = max_simulated_time;
};

Spread spread_of(std::vector<double> seconds);
/// Gives all that follows from the requests' times alone.
ServingResult judge(const Serving& serving, const std::vector<RequestTimes>& times);

}  // namespace icsim::serving
