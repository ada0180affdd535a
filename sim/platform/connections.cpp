#include "icsim/platform/connections.hpp"

#include <algorithm>

#include "icsim/core/bundled.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/values.hpp"

namespace icsim {

double ConnectionState::bytes(std::size_t hosts) const {
  const auto local = static_cast<double>(endpoints);
  return endpoint_state.real() * local +
         (pair_state.real() * local * local + host_state.real()) * static_cast<double>(hosts - 1);
}

Seconds ConnectionState::setup(std::size_t hosts) const {
  return endpoint_setup * endpoints + (pair_setup * (endpoints * endpoints) + host_setup) * (hosts - 1);
}

std::size_t ConnectionState::most_hosts() const {
  if (bytes(1) > cache.real()) return 0;
  return static_cast<std::size_t>(
      std::min(1e9, 1 + (cache.real() - bytes(1)) / std::max(1e-9, bytes(2) - bytes(1))));
}

double ConnectionState::miss_share(std::size_t hosts) const {
  return bytes(hosts) > cache.real() ? 1 - cache.real() / bytes(hosts) : 0;
}

ConnectionState read_connection_state(const Node& map) {
  using State = ConnectionState;
  static constexpr std::array<std::string_view, 2> kinds{"queue_pairs", "unified_bus"};
  static constexpr KeyInfo kind_key{"kind", "queue_pairs or unified_bus, which sets the rest", true};
  static const Schema<State> schema(
      "connection state",
      {{kind_key.name, kind_key.help},
       {"endpoints", "on each host", &State::endpoints, whole_number(1, 1'000'000)},
       {"cores", "that share the set-up", &State::cores, whole_number(1, 1'000'000)},
       {"cache", "of a NIC", &State::cache, read_size},
       {"miss_cost", "of fetching state at each NIC on a message's way", &State::miss_cost, read_time},
       {"pair_state", "for each pair of a local and a remote endpoint", &State::pair_state, read_size},
       {"endpoint_state", "for each local endpoint", &State::endpoint_state, read_size},
       {"host_state", "for each remote host", &State::host_state, read_size},
       {"pair_setup", "time for each pair", &State::pair_setup, read_time},
       {"endpoint_setup", "time for each local endpoint", &State::endpoint_setup, read_time},
       {"host_setup", "time for each remote host", &State::host_setup, read_time}});
  const Node presets = parse_bundled("presets/connections.yaml");
  const std::string_view kind = kinds.at(read_choice(require_key(map, "connection state", kind_key), kinds));
  return schema.read(map, schema.read(*presets.find(kind), schema.read(*presets.find("all"))));
}

}  // namespace icsim
