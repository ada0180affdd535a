#include "icsim/core/workers.hpp"

#include <csignal>
#include <vector>

#include "support/check.hpp"

namespace icsim::test {
namespace {

TEST_CASE("a job that fails or is killed loses no other job's output") {
  std::vector<JobOutcome> outcomes(4);
  const auto job = [](std::size_t index) {
    if (index == 1) throw Error(ExitStatus::cannot_finish, "stuck");
    if (index == 2) std::raise(SIGKILL);
    return std::string(1'000'000 + index, 'x');
  };
  run_in_workers(4, 2, job,
                 [&](std::size_t index, JobOutcome outcome) { outcomes[index] = std::move(outcome); });
  CHECK(outcomes[0].output.size() == 1'000'000);
  CHECK(outcomes[1].status == ExitStatus::cannot_finish);
  CHECK(outcomes[1].output == "stuck");
  CHECK(outcomes[2].status == ExitStatus::failed);
  CHECK(outcomes[3].output.size() == 1'000'003);
}

}  // namespace
}  // namespace icsim::test
