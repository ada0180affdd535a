#include "icsim/network/network.hpp"

namespace icsim {

std::unique_ptr<Network> make_packet_network(const NetworkSetup& setup);
std::unique_ptr<Network> make_flow_network(const NetworkSetup& setup);
std::unique_ptr<Network> make_analytic_network(const NetworkSetup& setup);

std::unique_ptr<Network> make_network(Fidelity fidelity, const NetworkSetup& setup) {
  static constexpr std::array makers{make_packet_network, make_flow_network, make_analytic_network};
  return makers.at(static_cast<std::size_t>(fidelity))(setup);
}

}  // namespace icsim
