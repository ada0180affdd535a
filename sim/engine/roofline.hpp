#pragma once

#include "icsim/platform/device.hpp"
#include "icsim/program/program.hpp"

namespace icsim {

/// An operator at a GPU's peak rates. It takes the longer of the two times.
struct Roofline {
  Seconds memory;
  Seconds arithmetic;

  Seconds time() const { return std::max(memory, arithmetic); }
};

/// A GPU that lacks a rate that the operator needs is bad input.
Roofline roofline(const Compute& compute, const Device& gpu);

}  // namespace icsim
