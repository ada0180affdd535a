#include "icsim/report/failure_page.hpp"

#include "icsim/report/page_frame.hpp"

namespace icsim {

std::string failure_page(const std::string& scenario_name, const Error& error) {
  return frame_page(
      {{"scenario", scenario_name}, {"message", error.what()}, {"status", static_cast<int>(error.status())}},
      {}, {"failure.js"});
}

}  // namespace icsim
