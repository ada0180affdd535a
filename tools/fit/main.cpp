// Fits the bundled figures of the real stacks to a collection of measurements, and reports their errors.
#include <span>
#include <string>

#include "fit/accuracy.hpp"
#include "fit/stack_fit.hpp"
#include "icsim/cli/console.hpp"

namespace icsim::fit {
namespace {

std::string answer(const std::string& task, const std::filesystem::path& folder) {
  std::vector<Sample> samples = simulate_collection(folder, Fidelity::packet, task != "accuracy");
  if (task == "accuracy") return accuracy_tables(samples);
  if (task == "held-out") return held_out_table(samples);
  if (task == "points") return point_errors(samples);
  return fit_costs(samples).to_yaml();
}

}  // namespace
}  // namespace icsim::fit

int main(int argument_count, char** arguments) {
  try {
    const std::string task = argument_count == 3 ? arguments[1] : "";
    if (task != "figures" && task != "accuracy" && task != "held-out" && task != "points")
      icsim::reject({}, "usage: icsim-fit figures|accuracy|held-out|points MEASUREMENTS_FOLDER");
    icsim::print(icsim::fit::answer(task, arguments[2]));
    return 0;
  } catch (const std::exception& error) {
    icsim::log_error(error.what());
    return 1;
  }
}
