// Measures one node for icsim import and icsim calibrate. It builds with CUDA alone; see docs/calibration.md.
#include <cstdio>
#include <fstream>
#include <iostream>

#include "all_reduce.hpp"
#include "survey.hpp"

namespace icsim::probe {
namespace {

constexpr const char* usage =
    "Measures this node's GPUs and links for icsim import and icsim calibrate.\n"
    "Usage: icsim-probe [-o FILE]   (probe.json unless given)\n";

void say(const std::string& text) { std::cerr << "icsim-probe: " << text << '\n'; }

/// The file appears whole or not at all.
void measure_into(const std::string& path) {
  const std::unique_ptr<Machine> machine = open_cuda_machine();
  const std::string partial = path + ".partial";
  std::ofstream file(partial);
  try {
    if (file) file << survey(*machine, say) << std::flush;
    if (!file || std::rename(partial.c_str(), path.c_str()) != 0) throw Unavailable("cannot write " + path);
  } catch (const std::exception&) {
    static_cast<void>(std::remove(partial.c_str()));
    throw;
  }
  say("wrote " + path);
}

int run(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "-h" || first == "--help") {
    std::cout << usage;
  } else if (first == rank_flag) {
    run_rank({arguments.begin() + 1, arguments.end()});
  } else if (arguments.empty() || (first == "-o" && arguments.size() == 2)) {
    measure_into(arguments.empty() ? "probe.json" : arguments.back());
  } else {
    std::cerr << usage;
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace icsim::probe

int main(int argument_count, char** arguments) {
  try {
    return icsim::probe::run({arguments + 1, arguments + argument_count});
  } catch (const std::exception& error) {
    icsim::probe::say(error.what());
    return 1;
  }
}
