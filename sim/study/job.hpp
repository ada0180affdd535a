#pragma once

#include <string>

#include "icsim/core/node.hpp"

namespace icsim {

/// A Job holds everything that one run depends on. It names no file, so it runs the same later and on another
/// machine.
struct Job {
  Node scenario;
  bool exact = false;

  /// Gives a text that is equal for two jobs only if the same build would give them the same result.
  std::string key() const;
  /// Runs the job and gives the encoded RunResult. It starts SimGrid, so call it in a worker process.
  std::string run() const;
};

std::string encode(const Job& job);
Job decode_job(const std::string& bytes);

}  // namespace icsim
