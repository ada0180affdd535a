#include "icsim/study/executor.hpp"

namespace icsim {

Executor local_executor(std::size_t workers, std::optional<PointStore> store) {
  return [workers, store = std::move(store)](const Batch& batch) {
    run_in_workers(
        batch.size, workers, [&](std::size_t i) { return batch.job(i).run(); },
        [&](std::size_t i, JobOutcome outcome) {
          try {
            if (store && outcome.status == ExitStatus::done) store->save(batch.job(i).key(), outcome.output);
          } catch (const Error&) {
            // A result that cannot be saved is still worth having, and writing the final results reports the
            // same fault.
          }
          batch.finished(i, std::move(outcome));
        });
  };
}

}  // namespace icsim
