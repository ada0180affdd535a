// This file holds everything that differs between SimGrid 3.32 and 4.x.
#pragma once

#include <string>

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>

namespace icsim::simgrid_versions {

inline constexpr const char* precision_option =
    SIMGRID_VERSION >= 33400 ? "--cfg=precision/timing:1e-15" : "--cfg=surf/precision:1e-15";

#if SIMGRID_VERSION >= 40000

inline void make_root_zone() { simgrid::s4u::Engine::get_instance()->get_netzone_root(); }
inline simgrid::s4u::Host* add_host(simgrid::s4u::NetZone& zone, const std::string& name) {
  return zone.add_host(name, 1);
}
inline simgrid::s4u::Link* add_link(simgrid::s4u::NetZone& zone, const std::string& name,
                                    double bytes_a_second) {
  return zone.add_link(name, bytes_a_second);
}

#else

inline void make_root_zone() { simgrid::s4u::create_full_zone("root"); }
inline simgrid::s4u::Host* add_host(simgrid::s4u::NetZone& zone, const std::string& name) {
  return zone.create_host(name, 1);
}
inline simgrid::s4u::Link* add_link(simgrid::s4u::NetZone& zone, const std::string& name,
                                    double bytes_a_second) {
  return zone.create_link(name, bytes_a_second);
}

#endif

}  // namespace icsim::simgrid_versions
