// This header is internal: it may change in any release.
#pragma once

#include "icsim/engine/conditions.hpp"
#include "icsim/engine/task_record.hpp"
#include "icsim/platform/router.hpp"

// These functions infer from one finished run what each change to its resources would save.
namespace icsim {

struct FinishedRun {
  const Platform& platform;
  const Program& program;
  const Conditions& conditions;
  const std::vector<TaskRecord>& records;
  /// These are the tasks of the critical path.
  const std::vector<TaskId>& path;
  /// The result's time, split and channels must already be filled in.
  const RunResult& result;
};

/// Gives every relief that applies to the run, in no order.
std::vector<Relief> infer_reliefs(const FinishedRun& run, Router& router);

/// Gives the reliefs of the GPUs: their memory bandwidth, their FLOP/s, their kernels and the stragglers.
std::vector<Relief> compute_reliefs(const FinishedRun& run);
/// Gives the reliefs of the network and of the software that sends over it.
std::vector<Relief> network_reliefs(const FinishedRun& run, Router& router);

/// Gives the faults that cost the most. It keeps only a few, so that a long list of events does not slow the
/// inference.
std::vector<const Events::Fault*> worst_faults(const FinishedRun& run);
/// Gives the time that a fault lasted between two instants.
Seconds time_under(const Events::Fault& fault, Seconds from, Seconds until);

}  // namespace icsim
