#pragma once

#include <string>

#include "icsim/core/node.hpp"
#include "icsim/program/validation.hpp"

namespace icsim {

std::string validation_text(const Validation& validation);
std::string validation_json(const Validation& validation);
std::string validation_page(const Validation& validation, const Node& platform);

}  // namespace icsim
