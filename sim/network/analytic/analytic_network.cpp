#include <algorithm>
#include <unordered_map>
#include <utility>

#include "icsim/network/fluid.hpp"

namespace icsim {
namespace {

/// This is the analytic fidelity. It models each channel as a processor-sharing server, which divides its
/// time evenly among its streams, whatever holds them up elsewhere. With n streams on a channel, each gets dt
/// / n of service in the time dt. A stream ends with its slowest channel, so streams that start together end
/// at the busiest-link bound.
///
/// Beyond what FluidNetwork omits, this omits the rate that one stream's bottleneck frees for another.
class AnalyticNetwork final : public FluidNetwork {
 public:
  explicit AnalyticNetwork(const NetworkSetup& setup) : FluidNetwork(setup, Parts::one_for_each_stream) {}

  void link_changed(std::size_t /*link*/) override {}

 private:
  struct Customer {
    /// The customer, which is one load, is done when its server's `served` reaches this value.
    Seconds done_at;
    Seconds needs;
    std::size_t part = 0;
    std::size_t load = 0;

    bool operator<(const Customer& other) const { return done_at > other.done_at; }
  };

  struct Server {
    /// A stream that had been here since the channel was last idle would have got this much service.
    Seconds served;
    Seconds updated_at;
    /// This is a heap, with the customer that ends first on top.
    std::vector<Customer> customers;
    /// The version tells the current timer call from those that a later arrival has outdated.
    std::size_t version = 0;
    bool is_unplanned = false;
  };

  void catch_up(Server& server) {
    server.served = server.customers.empty()
                        ? Seconds()
                        : server.served + (clock().now() - server.updated_at) / server.customers.size();
    server.updated_at = clock().now();
  }

  void move(std::size_t part, std::span<const Load> loads) override {
    // A round starts many streams at once, and each server need plan only after the last.
    if (unplanned_.empty()) clock().at(clock().now(), [this] { plan_all(); });
    for (std::size_t i = 0; i < loads.size(); ++i) {
      Server& server = servers_[loads[i].resource];
      catch_up(server);
      server.customers.push_back({server.served + loads[i].total(), loads[i].total(), part, i});
      std::push_heap(server.customers.begin(), server.customers.end());
      ++server.version;
      if (!std::exchange(server.is_unplanned, true)) unplanned_.push_back(&server);
    }
  }

  void plan_all() {
    for (Server* server : std::exchange(unplanned_, {})) {
      server->is_unplanned = false;
      plan_next_end(*server);
    }
  }

  void plan_next_end(Server& server) {
    if (server.customers.empty()) return;
    const Seconds wait = (server.customers.front().done_at - server.served) * server.customers.size();
    clock().at(clock().now() + wait, [this, &server, version = ++server.version] {
      if (version == server.version) end_next(server);
    });
  }

  void end_next(Server& server) {
    count_event();
    server.served = server.customers.front().done_at;
    server.updated_at = clock().now();
    while (!server.customers.empty() && server.customers.front().done_at == server.served) {
      std::pop_heap(server.customers.begin(), server.customers.end());
      leave(server.customers.back().part, server.customers.back().load);
      server.customers.pop_back();
    }
    plan_next_end(server);
  }

  std::map<std::size_t, double> stop_all() override {
    std::map<std::size_t, double> left;
    for (auto& [resource, server] : servers_) {
      catch_up(server);
      ++server.version;
      for (const Customer& customer : std::exchange(server.customers, {})) {
        left[customer.part] =
            std::clamp((customer.done_at - server.served) / customer.needs, left[customer.part], 1.0);
      }
    }
    return left;
  }

  std::unordered_map<Resource, Server> servers_;
  std::vector<Server*> unplanned_;
};

}  // namespace

std::unique_ptr<Network> make_analytic_network(const NetworkSetup& setup) {
  return std::make_unique<AnalyticNetwork>(setup);
}

}  // namespace icsim
