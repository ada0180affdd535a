#pragma once

#include <cstdint>

namespace icsim {

/// Gives SplitMix64's output for a state. Unlike the standard distributions, it is the same with every
/// compiler and library.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15U;
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

constexpr std::uint64_t scramble(std::uint64_t first, std::uint64_t second) {
  return scramble(scramble(first) + second);
}

/// Maps random bits evenly to a number above 0 and up to 1.
constexpr double to_share(std::uint64_t random) { return static_cast<double>((random >> 11U) + 1) * 0x1p-53; }

}  // namespace icsim
