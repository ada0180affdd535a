#include <map>
#include <unordered_map>

#include "icsim/network/fluid.hpp"

namespace icsim {
namespace {

/// Each channel shares its time evenly among its streams, whatever holds them up elsewhere. A stream ends
/// with its slowest channel, so streams that start together end at the busiest-link bound.
class AnalyticNetwork final : public FluidNetwork {
 public:
  explicit AnalyticNetwork(const NetworkSetup& setup) : FluidNetwork(setup) {}

 private:
  struct Progress {
    std::size_t channels_left = 0;
    std::function<void()> moved;
  };

  struct Server {
    /// What a stream that had been here since the channel was last idle would have got.
    Seconds served;
    Seconds updated_at;
    /// By the value of `served` at which each is done.
    std::multimap<Seconds, std::shared_ptr<Progress>> streams;
    /// Tells the current call from those that an arrival has outdated.
    std::size_t version = 0;
  };

  void move(const std::vector<Load>& loads, std::function<void()> moved) override {
    const auto progress = std::make_shared<Progress>(Progress{loads.size(), std::move(moved)});
    for (const Load& load : loads) {
      Server& server = servers_[load.channel];
      server.served = server.streams.empty()
                          ? Seconds()
                          : server.served + (clock().now() - server.updated_at) / server.streams.size();
      server.streams.emplace(server.served + load.total(), progress);
      plan_next_end(load.channel, server);
    }
  }

  void plan_next_end(ChannelId channel, Server& server) {
    server.updated_at = clock().now();
    const Seconds wait = (server.streams.begin()->first - server.served) * server.streams.size();
    clock().at(clock().now() + wait, [this, channel, &server, version = ++server.version] {
      if (version == server.version) end_next(channel, server);
    });
  }

  void end_next(ChannelId channel, Server& server) {
    count_event();
    server.served = server.streams.begin()->first;
    while (!server.streams.empty() && server.streams.begin()->first == server.served) {
      const std::shared_ptr<Progress> progress = server.streams.extract(server.streams.begin()).mapped();
      leave(channel);
      if (--progress->channels_left == 0) progress->moved();
    }
    if (!server.streams.empty()) plan_next_end(channel, server);
  }

  std::unordered_map<ChannelId, Server> servers_;
};

}  // namespace

std::unique_ptr<Network> make_analytic_network(const NetworkSetup& setup) {
  return std::make_unique<AnalyticNetwork>(setup);
}

}  // namespace icsim
