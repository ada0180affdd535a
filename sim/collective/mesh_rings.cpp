#include "icsim/collective/mesh_rings.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace icsim {
namespace {

constexpr std::size_t most_gpus = 64;
constexpr std::size_t most_rings = 32;
constexpr int most_steps = 200'000;

class RingSearch {
 public:
  RingSearch(const Platform& platform, const std::vector<DeviceId>& gpus)
      : free_(gpus.size(), Ranks(gpus.size())) {
    for (std::size_t from = 0; from < gpus.size(); ++from) {
      for (const ChannelId out : platform.channels_from(gpus[from])) {
        const auto to = std::ranges::find(gpus, platform.channel(out).to);
        if (to != gpus.end()) free_[from][to - gpus.begin()] += platform.channel(out).count;
      }
      goal_ = std::min(goal_, std::accumulate(free_[from].begin(), free_[from].end(), std::size_t{0}));
    }
  }

  /// Taking neighbours in order repeats a ring until its links are full, which can strand the other links. If
  /// that falls short, a second search gets only two sub-links of each ganged link, and its rings are then
  /// repeated in turn.
  std::vector<Ranks> run() {
    start_ring();
    std::size_t gang = 0;
    for (const Ranks& links : free_)
      gang = std::accumulate(links.begin(), links.end(), gang, std::gcd<std::size_t, std::size_t>);
    if (best_.size() == goal_ || gang < 4 || gang % 2 == 1) return best_;
    const std::size_t repeats = gang / 2;
    const std::vector<Ranks> first = std::exchange(best_, {});
    for (Ranks& links : free_) {
      for (std::size_t& count : links) count /= repeats;
    }
    goal_ /= repeats;
    steps_ = 0;
    start_ring();
    std::vector<Ranks> repeated;
    for (std::size_t i = 0; i < repeats; ++i) repeated.insert(repeated.end(), best_.begin(), best_.end());
    return repeated.size() > first.size() ? repeated : first;
  }

  bool is_full_mesh() const {
    return std::ranges::all_of(free_, [&](const Ranks& links) {
      return free_[0][1] > 0 && std::ranges::count(links, free_[0][1]) + 1 == std::ssize(links);
    });
  }

 private:
  bool is_over() const { return best_.size() == goal_ || steps_ > most_steps; }

  void start_ring() {
    if (rings_.size() > best_.size()) best_ = rings_;
    Ranks path{0};
    extend(path);
  }

  void extend(Ranks& path) {
    const bool is_complete = path.size() == free_.size();
    for (std::size_t next = 0; next < free_.size() && !is_over(); ++next) {
      std::size_t& links = free_[path.back()][next];
      if (links == 0 || (is_complete ? next != 0 : std::ranges::find(path, next) != path.end())) continue;
      ++steps_;
      --links;
      if (is_complete) {
        rings_.push_back(path);
        start_ring();
        rings_.pop_back();
      } else {
        path.push_back(next);
        extend(path);
        path.pop_back();
      }
      ++links;
    }
  }

  /// This counts the sub-links that no ring has taken, by sender and receiver.
  std::vector<Ranks> free_;
  std::size_t goal_ = most_rings;
  int steps_ = 0;
  std::vector<Ranks> rings_;
  std::vector<Ranks> best_;
};

}  // namespace

std::vector<Ranks> find_mesh_rings(const Platform& platform, const std::vector<DeviceId>& gpus) {
  return gpus.size() < 3 || gpus.size() > most_gpus ? std::vector<Ranks>() : RingSearch(platform, gpus).run();
}

std::vector<Ranks> paths_through_full_mesh(const Platform& platform, const std::vector<DeviceId>& gpus) {
  const std::size_t count = gpus.size();
  if (count < 4 || count % 2 == 1 || count > most_gpus || !RingSearch(platform, gpus).is_full_mesh())
    return {};
  // These are the rows of a Williams square, whose steps 1, -2, 3, -4 and so on all differ.
  std::vector<Ranks> paths(count);
  for (std::size_t entry = 0; entry < count; ++entry) {
    for (std::size_t i = 0; i < count; ++i)
      paths[entry].push_back((entry + (i % 2 == 1 ? (i + 1) / 2 : count - i / 2)) % count);
  }
  return paths;
}

}  // namespace icsim
