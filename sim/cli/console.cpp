#include "icsim/cli/console.hpp"

#include <cstdio>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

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

void log_note(std::string_view message) { log().info("{}", message); }
void log_warning(std::string_view message) { log().warn("warning: {}", message); }
void log_error(std::string_view message) { log().error("{}", message); }

void ProgressBar::operator()(std::string_view stage, std::size_t done, std::size_t total) {
  if (isatty(STDERR_FILENO) == 0) return;
  constexpr std::size_t width = 30;
  const std::string bar(done * width / total, '#');
  fmt::print(stderr, "\r\x1b[K[{:<{}}] {} of {}: {}", bar, width, done, total, stage);
  is_shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(is_shown_, false)) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

}  // namespace icsim
