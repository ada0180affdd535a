// This header is internal: it may change in any release.
#pragma once

#include "icsim/program/serving.hpp"

namespace icsim::serving {

/// Each of a request's times is `max_simulated_time` until that event has happened.
struct RequestTimes {
  Seconds arrival = max_simulated_time;
  Seconds first_token = max_simulated_time;
  Seconds finish = max_simulated_time;
};

Spread spread_of(std::vector<double> seconds);
/// Gives the parts of a result that follow from the requests' times alone.
ServingResult judge(const Serving& serving, const std::vector<RequestTimes>& times);

}  // namespace icsim::serving
