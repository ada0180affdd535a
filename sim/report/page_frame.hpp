#pragma once

#include <initializer_list>

#include "icsim/report/json.hpp"

namespace icsim {

/// A page of `data` and the scripts of page/ that draw it, after the common ones.
std::string frame_page(Json data, const Node& inputs, std::initializer_list<std::string_view> scripts);

}  // namespace icsim
