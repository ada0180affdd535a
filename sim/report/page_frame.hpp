#pragma once

#include <initializer_list>

#include "icsim/report/json.hpp"

namespace icsim {

/// Builds a page from `data` and the scripts of page/ that draw it, which follow the common scripts.
std::string frame_page(Json data, const Node& inputs, std::initializer_list<std::string_view> scripts);

}  // namespace icsim
