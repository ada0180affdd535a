#include "icsim/engine/shortcuts/round_solver.hpp"

#include <algorithm>

#include "icsim/engine/shortcuts/trains.hpp"

namespace icsim {
namespace {

constexpr std::size_t most_bytes_kept = std::size_t{64} << 20;
/// With fewer messages for each rank, components are small enough to fold by their shapes.
constexpr std::size_t messages_worth_a_symmetry = 16;

/// A round starts as the one before ends, when that one's last credits are still on their way back. Says
/// whether that cannot matter, so that the links may be taken for idle.
bool leaves_links_idle(const Platform& platform, const Solution& solution,
                       const std::vector<ChannelId>& channels, Seconds overhead) {
  const Seconds duration = std::ranges::max(solution.arrivals, {}, [](const Arrival& arrival) {
                             return arrival.split.total();
                           }).split.total();
  return std::ranges::all_of(solution.channels, [&](const ChannelUse& use) {
    const Channel& channel = platform.channel(channels[use.channel]);
    const bool has_own_window = platform.device(channel.to).buffer_pool == Bytes();
    return channel.credit_return - overhead <= duration / 500 || !channel.buffer ||
           (has_own_window &&
            (channel.stall_per_round_trip() == Seconds() || use.peak_in_flight * 2 <= *channel.buffer));
  });
}

}  // namespace

std::optional<std::vector<RoutedMessage>> RoundSolver::route(const Round& round, std::size_t count) {
  std::vector<RoutedMessage> messages;
  bool has_routes = true;
  round.for_each_parcel(count, [&](const Message& /*message*/, const Parcel& parcel) {
    messages.push_back({courier_.route_for(parcel), parcel.size, parcel.salt});
    has_routes = has_routes && messages.back().route != nullptr;
  });
  if (!has_routes) return std::nullopt;
  return messages;
}

std::shared_ptr<const Solution> RoundSolver::solve_component(const Component& component,
                                                             std::span<const RoutedMessage> all) {
  if (const auto known = solutions_.find(component.shape); known != solutions_.end()) {
    ++counts_.parts_folded;
    return known->second;
  }
  std::vector<RoutedMessage> messages;
  Seconds overhead = max_simulated_time;
  for (const std::size_t index : component.messages)
    overhead = std::min(overhead, messages.emplace_back(all[index]).route->software_overhead);
  std::shared_ptr<const Solution> solution;
  try {
    solution =
        std::make_shared<const Solution>(solve_in_trains_if_long(setup_, messages, component.channels));
    counts_.add_work(solution->counts);
  } catch (const Error& error) {
    // The real network fails in the same way, and says when.
    if (error.status() == ExitStatus::failed) throw;
  }
  if (solution && setup_.fidelity == Fidelity::packet &&
      !leaves_links_idle(setup_.platform, *solution, component.channels, overhead))
    solution.reset();
  if (bytes_kept_ > most_bytes_kept) {
    solutions_.clear();
    bytes_kept_ = 0;
  }
  bytes_kept_ += 2 * component.shape.size() +
                 component.channels.size() * setup_.track_budget.capacity * sizeof(Span) / 8;
  return solutions_[component.shape] = solution;
}

std::optional<RoundSolver::Solved> RoundSolver::solve_components(std::span<const RoutedMessage> messages) {
  Solved solved{.arrivals = std::vector<Arrival>(messages.size())};
  for (Component& component : split_into_components(setup_.platform, messages)) {
    std::shared_ptr<const Solution> solution = solve_component(component, messages);
    if (!solution) return std::nullopt;
    for (std::size_t i = 0; i < component.messages.size(); ++i) {
      Arrival& arrival = solved.arrivals[component.messages[i]] = solution->arrivals[i];
      if (arrival.foreign_root != no_index) arrival.foreign_root = component.channels[arrival.foreign_root];
    }
    solved.parts.push_back({std::move(solution), std::move(component.channels)});
  }
  return solved;
}

std::optional<SolvedRound> RoundSolver::solve_by_symmetry(const Round& round, const Symmetry& symmetry) {
  const std::size_t in_copy = round.messages().size() / symmetry.copies();
  const std::optional<std::vector<RoutedMessage>> models = route(round, in_copy);
  if (!models) return std::nullopt;
  std::deque<Route> routes;
  std::vector<RoutedMessage> wrapped = *models;
  for (RoutedMessage& message : wrapped) {
    std::optional<Route> route = symmetry.wrap(setup_.platform, *message.route);
    if (!route) return std::nullopt;
    message.route = &routes.emplace_back(std::move(*route));
  }
  const std::optional<Solved> solved = solve_components(wrapped);
  if (!solved) return std::nullopt;

  SolvedRound whole;
  for (std::size_t copy = 0; copy < symmetry.copies(); ++copy) {
    for (SolvedRound::Part part : solved->parts) {
      for (ChannelId& id : part.channels) id = symmetry.turned(id, copy);
      whole.parts.push_back(std::move(part));
    }
    for (std::size_t i = 0; i < in_copy; ++i) {
      const Message& message = round.messages()[copy * in_copy + i];
      whole.tally.count(round, message, solved->arrivals[i]);
      const Bytes extra = message.piece.size - wrapped[i].size;
      if (extra == Bytes()) continue;
      for (const Hop& hop : (*models)[i].route->paths.front().hops)
        whole.corrections[symmetry.turned(hop.channel, copy)] += extra;
    }
  }
  counts_.parts_folded += static_cast<std::int64_t>(whole.parts.size() - solved->parts.size());
  return whole;
}

std::optional<SolvedRound> RoundSolver::solve(const Round& round) {
  const Messages& messages = round.messages();
  if (messages.size() >= messages_worth_a_symmetry * round.gpus().size()) {
    const std::optional<Symmetry> symmetry = Symmetry::find(setup_.platform, round.gpus(), messages);
    if (std::optional<SolvedRound> folded = symmetry ? solve_by_symmetry(round, *symmetry) : std::nullopt)
      return folded;
  }
  const std::optional<std::vector<RoutedMessage>> routed = route(round, messages.size());
  std::optional<Solved> solved = routed ? solve_components(*routed) : std::nullopt;
  if (!routed || !solved) return std::nullopt;
  SolvedRound whole{std::move(solved->parts)};
  for (std::size_t i = 0; i < messages.size(); ++i) {
    whole.tally.count(round, messages[i], solved->arrivals[i]);
    whole.routes.push_back((*routed)[i].route);
  }
  return whole;
}

}  // namespace icsim
