// Prints the textbook's decode step of Qwen3-32B on 2, 4 and 8 GPUs, with icsim as a library.
#include <iostream>
#include <string>

#include <icsim/core/text.hpp>
#include <icsim/scenario/scenario.hpp>

int main() {
  try {
    icsim::ScenarioFile file("hgx_h100_tp8");
    for (const std::string gpus : {"2", "4", "8"}) {
      file.set(icsim::parse_override("workload.parallel.tp=" + gpus, "the example"));
      const icsim::Scenario scenario = icsim::read_scenario(file.resolved_with({}));
      std::cout << "TP" << gpus << ": " << icsim::to_text(icsim::run_scenario(scenario, {}).front().textbook)
                << '\n';
    }
    return 0;
  } catch (const icsim::Error& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(error.status());
  }
}
