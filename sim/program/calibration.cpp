#include "icsim/program/calibration.hpp"

#include <fmt/format.h>

namespace icsim {

std::string FittedValue::key() const { return fmt::format("{}", fmt::join(path, ".")); }

std::string FittedValue::text(double number) const {
  if (unit == "s") return fmt::format("{:.4g}us", number * 1e6);
  return unit.empty() ? fmt::format("{:.4g}", number) : fmt::format("{:.5g}GB/s", number / 1e9);
}

}  // namespace icsim
