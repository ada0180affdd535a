#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "icsim/core/error.hpp"

namespace icsim {

/// The whole of an input file. A failure is bad input, blamed on the place that named the file.
std::string read_input_file(const std::filesystem::path& path, const Location& named_at);

/// Creates the folders and replaces the file in one step: a failure leaves the old one whole.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace icsim
