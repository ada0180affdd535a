// This header is internal: it may change in any release.
#pragma once

#include "icsim/serving/instance_classes.hpp"

namespace icsim::serving {

/// Runs programs that serve requests on one platform, and keeps the steps that it has simulated for them.
class ServingRuns {
 public:
  /// `program` decides the bundles of links for all that will be run. With `estimates`, steps are timed in
  /// closed form.
  ServingRuns(const Platform& platform, const Program& program, const Conditions& conditions,
              RunSettings settings, bool estimates = false);

  /// Runs a program that is a serving workload, or has some among its parts. SimGrid can start only once in a
  /// process, so only one call may set `may_start_simgrid`.
  RunResult run(const Program& program, Account account, bool may_start_simgrid = false);
  /// These give only the requests' times. The second runs as if there were no events.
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
