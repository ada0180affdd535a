#pragma once

#include <string>

namespace icsim::test {

/// Gives bytes to one family of readers: scenario, config, curves, topology or tables. Bad input is no
/// failure; any other error is thrown.
void read_as(const std::string& family, const std::string& bytes);

}  // namespace icsim::test
