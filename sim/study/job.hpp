#pragma once

#include <string>

#include "icsim/core/node.hpp"

namespace icsim {

/// All that one run depends on. It names no file, so it runs the same later and on another machine.
struct Job {
  Node scenario;
  bool exact = false;

  /// Equal for two jobs only if the same build would give them the same result.
  std::string key() const;
  /// The encoded RunResult. Starts SimGrid, so call it in a worker.
  std::string run() const;
};

std::string encode(const Job& job);
Job decode_job(const std::string& bytes);

}  // namespace icsim
