// This program measures one node for icsim import and icsim calibrate. It builds with CUDA alone, as
// docs/calibration.md describes.
#include <cstdio>
#include <cstdlib>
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

/// Replaces the file in one step, so that each version of it appears whole or not at all.
void save(const std::string& path, const std::string& text) {
  const std::string partial = path + ".partial";
  std::ofstream file(partial);
  if ((file << text << std::flush) && std::rename(partial.c_str(), path.c_str()) == 0) return;
  static_cast<void>(std::remove(partial.c_str()));
  throw std::runtime_error("cannot write " + path);
}

void measure_into(const std::string& path) {
  const std::unique_ptr<Machine> machine = open_cuda_machine();
  survey(*machine, {say, [&](const std::string& text) { save(path, text); }, [] { std::_Exit(1); }});
  say("wrote " + path);
}

int run(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "-h" || first == "--help") {
    std::cout << usage;
  } else if (first == rank_flag) {
    return run_rank({arguments.begin() + 1, arguments.end()});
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
