// This header is internal: it may change in any release.
#pragma once

#include <array>
#include <csignal>

namespace icsim {

/// While a StopHandlers exists, the signals that ask the program to end go to the given handler.
class StopHandlers {
 public:
  explicit StopHandlers(void (*handler)(int)) {
    for (std::size_t i = 0; i < signals.size(); ++i) {
      earlier_.at(i) = std::signal(signals.at(i), handler);
      // Under nohup a hang-up must stay ignored.
      if (earlier_.at(i) == SIG_IGN) static_cast<void>(std::signal(signals.at(i), SIG_IGN));
    }
  }
  StopHandlers(const StopHandlers&) = delete;
  StopHandlers& operator=(const StopHandlers&) = delete;
  ~StopHandlers() {
    for (std::size_t i = 0; i < signals.size(); ++i)
      static_cast<void>(std::signal(signals.at(i), earlier_.at(i)));
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

  std::array<void (*)(int), signals.size()> earlier_{};
};

}  // namespace icsim
