// This header is internal: it may change in any release.
#pragma once

#include <limits>

#include "icsim/core/units.hpp"

namespace icsim::rate {

/// A volume is an amount of payload as a fluid, so it counts fractions of a byte too.
using Volume = Quantity<struct VolumeUnit, double>;

/// A volume below this is only rounding error.
inline constexpr Volume crumb{0.01};
inline constexpr Volume boundless{1e30};
inline constexpr Rate unlimited{1e30};
inline constexpr Seconds unknown{std::numeric_limits<double>::infinity()};

constexpr Volume volume_of(Bytes size) { return Volume(size.real()); }
inline Bytes whole_bytes(Volume volume) { return Bytes(std::llround(volume.value())); }
constexpr Volume moved(Rate rate, Seconds time) { return Volume(rate.value() * time.value()); }
constexpr Rate rate_of(Volume volume, Seconds time) { return Rate(volume.value() / time.value()); }
constexpr Seconds time_for(Volume volume, Rate rate) { return Seconds(volume.value() / rate.value()); }

}  // namespace icsim::rate
