#pragma once

#include "icsim/platform/router.hpp"
#include "icsim/study/validate.hpp"

namespace icsim {

/// This stands for a link type where the memory of the hosts sets a path's rate.
inline constexpr std::string_view host_memory_type = "host memory";

/// Simulates a curve of copies, latencies or kernels.
Comparison compare_device_test(const Curve& curve, const Predictor& predictor);

/// Gives the route that a large message takes. A pair with no route is bad input, which is reported at
/// `where`.
const Route& main_route(const Platform& platform, Router& router, const std::vector<DeviceId>& stops,
                        const Location& where);
Comparison::LinkTypes governing_types(const Platform& platform, const Route& route);
/// Gives the CPU that is nearest to a GPU. A platform with no CPU is bad input.
DeviceId host_of(const Platform& platform, DeviceId gpu, const Location& where);

}  // namespace icsim
