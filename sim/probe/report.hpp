#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "machine.hpp"

namespace icsim::probe {

/// An Outlet says where a survey's messages and its file go.
struct Outlet {
  std::function<void(const std::string& line)> say;
  /// This gets the whole file each time that it has grown.
  std::function<void(const std::string& file)> save;
  /// This is called from another thread when a measurement hangs, after the file has been saved. A call into
  /// the driver cannot be cancelled, so it should end the process.
  std::function<void()> give_up;
  Seconds patience{60};
};

/// A Report is the probe's file as it grows. It is saved after each change, so a crash or a hang loses one
/// test at most.
class Report {
 public:
  explicit Report(Outlet outlet);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report();

  /// These take JSON objects.
  void set_gpus(std::vector<std::string> gpus);
  void add_test(const std::string& test);
  /// A note says what was left out. A fault is a sign that the machine is not healthy.
  void add_note(const std::string& text) { add_line(notes_, "note", text); }
  void add_fault(const std::string& text) { add_line(faults_, "fault", text); }
  /// Tells the watchdog which step starts now. The step may take the whole of the outlet's `patience`.
  void begin(const std::string& what);
  /// Marks the file as complete.
  void finish();

 private:
  void add_line(std::vector<std::string>& lines, const std::string& kind, const std::string& text);
  void save() const;
  void watch();

  Outlet outlet_;
  std::recursive_mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<std::string> gpus_;
  std::vector<std::string> tests_;
  std::vector<std::string> notes_;
  std::vector<std::string> faults_;
  std::string under_way_ = "starting CUDA";
  std::size_t begun_ = 0;
  bool is_complete_ = false;
  bool is_closing_ = false;
  std::thread watchdog_;
};

}  // namespace icsim::probe
