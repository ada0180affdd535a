// Prints the textbook's decode step of Qwen3-32B on 2, 4 and 8 GPUs, with icsim as a library.
#include <iostream>
#include <string>

#include <icsim/icsim.hpp>

int main() {
  try {
    icsim::Simulation simulation = icsim::Simulation::load("hgx_h100_tp8");
    for (const std::string gpus : {"2", "4", "8"}) {
      const icsim::Result result = simulation.set("workload.parallel.tp", gpus).run();
      std::cout << "TP" << gpus << ": " << icsim::to_text(result.runs.front().textbook) << '\n';
    }
    return 0;
  } catch (const icsim::Error& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(error.status());
  }
}
