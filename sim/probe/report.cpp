#include "report.hpp"

#include <algorithm>

#include "json.hpp"

namespace icsim::probe {

Report::Report(Outlet outlet) : outlet_(std::move(outlet)), watchdog_([this] { watch(); }) {}

Report::~Report() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_.notify_all();
  watchdog_.join();
}

void Report::set_gpus(std::vector<std::string> gpus) {
  const std::lock_guard lock(mutex_);
  gpus_ = std::move(gpus);
  save();
}

void Report::add_test(const std::string& test) {
  const std::lock_guard lock(mutex_);
  tests_.push_back(test);
  save();
}

void Report::add_line(std::vector<std::string>& lines, const std::string& kind, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (std::find(lines.begin(), lines.end(), json_text(text)) != lines.end()) return;
  lines.push_back(json_text(text));
  outlet_.say(kind + ": " + text);
  save();
}

void Report::begin(const std::string& what) {
  const std::lock_guard lock(mutex_);
  under_way_ = what;
  ++begun_;
  wake_.notify_all();
}

void Report::finish() {
  const std::lock_guard lock(mutex_);
  is_complete_ = true;
  save();
}

/// Saves the file once it has a GPU. Without one it would only overwrite an earlier file.
void Report::save() const {
  if (gpus_.empty()) return;
  outlet_.save(json_object({{"format", json_text("icsim-probe")},
                            {"version", "1"},
                            {"complete", is_complete_ ? "true" : "false"},
                            {"gpus", json_list(gpus_, "    ")},
                            {"tests", json_list(tests_, "    ")},
                            {"notes", json_list(notes_, "    ")},
                            {"faults", json_list(faults_, "    ")}},
                           "  ") +
               '\n');
}

void Report::watch() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    const std::size_t watched = begun_;
    if (wake_.wait_for(lock, outlet_.patience, [&] { return is_closing_ || begun_ != watched; })) continue;
    add_fault(under_way_ + ": it hung, and the probe gave up after " + json_number(outlet_.patience.count()) +
              " s");
    return outlet_.give_up();
  }
}

}  // namespace icsim::probe
