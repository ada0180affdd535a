// This program fits the bundled figures of the real stacks to a collection of measurements, and reports their
// errors.
#include <span>
#include <string>

#include "fit/accuracy.hpp"
#include "fit/network_fit.hpp"
#include "fit/serving_fit.hpp"
#include "fit/stack_fit.hpp"
#include "fit/steps.hpp"
#include "icsim/cli/console.hpp"

namespace icsim::fit {
namespace {

std::string answer_on_collectives(const std::string& task, const std::filesystem::path& folder) {
  const std::vector<Sample> samples = simulate_collection(folder, Fidelity::packet, task != "accuracy");
  if (task == "accuracy") return accuracy_tables(samples);
  if (task == "held-out") return held_out_table(samples);
  return task == "points" ? point_errors(samples) : fit_costs(samples).to_yaml();
}

std::string answer_on_steps(const std::string& task, const std::filesystem::path& folder) {
  // The large training runs take minutes together, so a test leaves them out.
  constexpr std::size_t few_gpus = 64;
  const std::vector<StepSample> samples = simulate_steps(folder, task == "quick" ? few_gpus : SIZE_MAX);
  if (task == "accuracy" || task == "quick") return step_accuracy_table(samples);
  if (task == "held-out") return step_held_out_table(samples);
  return task == "points" ? step_errors(samples) : compute_yaml(fit_compute(samples));
}

}  // namespace
}  // namespace icsim::fit

int main(int argument_count, char** arguments) {
  try {
    const std::string subject = argument_count == 4 ? arguments[1] : "";
    const std::string task = argument_count == 4 ? arguments[2] : "";
    if ((subject != "collectives" && subject != "steps" && subject != "serving" && subject != "networks") ||
        (task != "figures" && task != "accuracy" && task != "held-out" && task != "points" &&
         (task != "quick" || subject == "collectives")))
      icsim::reject({},
                    "usage: icsim-fit collectives|steps|serving|networks figures|accuracy|held-out|points "
                    "MEASUREMENTS_FOLDER, or icsim-fit steps|serving|networks quick MEASUREMENTS_FOLDER");
    icsim::print(subject == "networks"  ? icsim::fit::answer_on_networks(task, arguments[3])
                 : subject == "serving" ? icsim::fit::answer_on_serving(task, arguments[3])
                 : subject == "steps"   ? icsim::fit::answer_on_steps(task, arguments[3])
                                        : icsim::fit::answer_on_collectives(task, arguments[3]));
    return 0;
  } catch (const std::exception& error) {
    icsim::log_error(error.what());
    return 1;
  }
}
