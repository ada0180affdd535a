#pragma once

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "support/simulate.hpp"

namespace icsim::test {

/// ICSIM_SEEDS asks for more cases than CI has time for.
inline unsigned seeds(unsigned unless_asked) {
  const char* asked = std::getenv("ICSIM_SEEDS");
  return asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : unless_asked;
}

inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

/// How far the default is from --exact over many cases, and which methods it took.
struct Agreement {
  std::vector<double> finishes;
  std::vector<double> whole_times;
  std::vector<double> stall_shares;
  std::vector<bool> same_roots;
  EngineCounts methods;

  void compare(const std::string& scenario) {
    INFO(scenario);
    const Simulated exact = simulate(scenario, {}, {.exact = true, .textbook = false});
    const Simulated fast = simulate(scenario, {}, {.textbook = false});
    CHECK(fast.approximate.empty());
    compare(fast, exact);
  }

  void compare(const Simulated& fast, const Simulated& exact) {
    methods.add_work(fast.engine);
    whole_times.push_back(std::abs(fast.time / exact.time - 1));
    for (std::size_t i = 0; i < exact.transfers.size(); ++i)
      finishes.push_back(std::abs(fast.finish(i) / exact.finish(i) - 1));
    for (std::size_t i = 0; i < exact.parts.size(); ++i)
      finishes.push_back(std::abs(fast.parts[i].finish / exact.parts[i].finish - 1));
    for (const ChannelUse& use : exact.channels) {
      const ChannelUse* found = fast.use_of(use.channel);
      const ChannelUse same = found != nullptr ? *found : ChannelUse();
      stall_shares.push_back(std::abs(same.stalled / fast.time - use.stalled / exact.time));
      if (use.stalled > exact.time / 10)
        same_roots.push_back(!same.causes.empty() && same.causes.front().root == use.causes.front().root);
    }
  }

  double share_of_same_roots() const {
    return static_cast<double>(std::ranges::count(same_roots, true)) / static_cast<double>(same_roots.size());
  }

  void print(std::string_view name) const {
    const auto spread = [](const std::vector<double>& errors) {
      return errors.empty() ? "-"
                            : fmt::format("{:.2f}, worst {:.1f}", 100 * quantile(errors, 0.99),
                                          100 * quantile(errors, 1));
    };
    fmt::print(
        "{}: {} cases; 99th percentiles: finish times {} %; whole runs {} %; stall shares {} points; same "
        "root {}\n",
        name, whole_times.size(), spread(finishes), spread(whole_times), spread(stall_shares),
        same_roots.empty() ? "-"
                           : fmt::format("{:.1f} % of {}", 100 * share_of_same_roots(), same_roots.size()));
  }

  void take_in(const Agreement& other) {
    std::ranges::copy(other.finishes, std::back_inserter(finishes));
    std::ranges::copy(other.whole_times, std::back_inserter(whole_times));
    std::ranges::copy(other.stall_shares, std::back_inserter(stall_shares));
    std::ranges::copy(other.same_roots, std::back_inserter(same_roots));
    methods.add_work(other.methods);
  }
};

}  // namespace icsim::test
