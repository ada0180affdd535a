#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace icsim {

/// Writes to standard output. A failure to write is an error, because a script must not take half a result
/// for a whole.
void print(std::string_view text);
/// Each of these writes one line to standard error.
void log_note(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

/// Says once that a run has taken over ten seconds, for when no estimate foresaw that.
class LateWarning {
 public:
  /// Cancels the warning, because the user has already been given an estimate.
  void cancel() { is_due_ = false; }
  /// Warns if the time has come. It is cheap to call often, and counts from its first call in a process.
  void check();

 private:
  using Timer = std::chrono::steady_clock;

  std::optional<Timer::time_point> start_;
  bool is_due_ = true;
};

/// Shows progress as one line that redraws itself on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void operator()(std::string_view stage, std::size_t done, std::size_t total);
  /// Draws the bar once two seconds have passed. It is cheap to call often, and also works from a forked
  /// worker.
  void show_if_slow(std::string_view stage, double share);
  void clear();

 private:
  using Timer = std::chrono::steady_clock;

  void draw(double share, const std::string& text);

  Timer::time_point next_drawing_ = Timer::now() + std::chrono::seconds(2);
  bool is_shown_ = false;
};

}  // namespace icsim
