#include "icsim/collective/mesh_rings.hpp"

#include <algorithm>
#include <numeric>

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

  std::vector<Ranks> run() {
    start_ring();
    return best_;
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

  /// Sub-links that no ring has taken, by sender and receiver.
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

}  // namespace icsim
