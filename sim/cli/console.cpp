#include "icsim/cli/console.hpp"

#include <cstdio>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "icsim/core/error.hpp"

namespace icsim {
namespace {

spdlog::logger& log() {
  static spdlog::logger logger = [] {
    spdlog::logger plain("icsim", std::make_shared<spdlog::sinks::stderr_sink_st>());
    plain.set_pattern("%v");
    return plain;
  }();
  return logger;
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(ExitStatus::failed, "cannot write to standard output");
  }
}

void log_warning(std::string_view message) { log().warn("warning: {}", message); }
void log_error(std::string_view message) { log().error("{}", message); }

}  // namespace icsim
