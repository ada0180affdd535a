#pragma once

#include <string>

#include "icsim/program/calibration.hpp"

namespace icsim {

std::string calibration_text(const Calibration& calibration);
std::string calibration_json(const Calibration& calibration);
std::string calibration_page(const Calibration& calibration);

}  // namespace icsim
