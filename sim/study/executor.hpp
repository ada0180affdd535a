#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "icsim/core/workers.hpp"
#include "icsim/study/job.hpp"
#include "icsim/study/point_store.hpp"

namespace icsim {

struct Batch {
  std::size_t size = 0;
  std::function<Job(std::size_t)> job;
  std::function<void(std::size_t, JobOutcome)> finished;
};

/// An Executor runs a batch, saves each result as it comes, and calls `finished` once for every job.
using Executor = std::function<void(const Batch&)>;

Executor local_executor(std::size_t workers, std::optional<PointStore> store);

}  // namespace icsim
