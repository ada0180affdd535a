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

void LateWarning::check() {
  const Timer::time_point now = Timer::now();
  if (!start_) start_ = now;
  if (!is_due_ || now - *start_ < std::chrono::seconds(10)) return;
  is_due_ = false;
  log_warning(
      "this run has taken 10 seconds, which was not foreseen, and is still going; fewer nodes or smaller "
      "sizes would shorten it");
}

void ProgressBar::draw(double share, const std::string& text) {
  if (isatty(STDERR_FILENO) == 0) return;
  constexpr double width = 30;
  fmt::print(stderr, "\r\x1b[K[{:<30}] {:.46}", std::string(static_cast<std::size_t>(share * width), '#'),
             text);
  is_shown_ = true;
}

void ProgressBar::operator()(std::string_view stage, std::size_t done, std::size_t total) {
  draw(static_cast<double>(done) / static_cast<double>(total),
       fmt::format("{} of {}: {}", done, total, stage));
}

void ProgressBar::show_if_slow(std::string_view stage, double share) {
  if (Timer::now() < next_drawing_) return;
  next_drawing_ = Timer::now() + std::chrono::milliseconds(200);
  draw(share, fmt::format("{:.0f} %: {}", share * 100, stage));
}

void ProgressBar::clear() {
  const bool worker_may_have_drawn = Timer::now() >= next_drawing_ && isatty(STDERR_FILENO) != 0;
  if (std::exchange(is_shown_, false) || worker_may_have_drawn)
    static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

}  // namespace icsim
