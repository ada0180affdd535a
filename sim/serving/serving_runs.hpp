// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance_classes.hpp"

namespace icsim::serving {

/// Runs programs that serve requests on one platform, and keeps the steps that it has simulated for them.
class ServingRuns {
 public:
  /// The program gives the bundles of all that will be run. With `estimates`, steps take their closed forms.
  ServingRuns(const Platform& platform, const Program& program, const Conditions& conditions,
              RunSettings settings, bool estimates = false);

  /// The program is a serving workload, or has some among its parts. SimGrid can start only once in a
  /// process.
  RunResult run(const Program& program, Account account, bool may_start_simgrid = false);
  /// These give only the requests' times, the second as if there were no events.
  ServingResult serve(const Serving& serving);
  ServingResult serve_undisturbed(const Serving& serving);

 private:
  RunResult run(const Program& program, const Events& events, Account account, bool may_start_simgrid);

  RunSettings settings_;
  Bundles bundles_;
  Router router_;
  SideRuns runs_;
  InstanceClasses classes_{runs_};
};

}  // namespace icsim::serving
