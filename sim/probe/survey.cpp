#include "survey.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <tuple>

#include "json.hpp"

namespace icsim::probe {
namespace {

constexpr ByteCount mebibyte = 1 << 20;
constexpr ByteCount largest_buffer = 512 * mebibyte;
constexpr ByteCount largest_copy = 256 * mebibyte;
constexpr unsigned most_nvlinks = 36;
constexpr int repeats = 7;
/// Leaves time for the all-reduce within two minutes.
constexpr Seconds time_limit{70};

/// CUDA writes "0000:1b:00.0" and NVML "00000000:1B:00.0".
bool is_same_device(const std::string& one, const std::string& other) {
  const auto parts = [](const std::string& id) {
    std::array<unsigned, 3> numbers{};
    return std::sscanf(id.c_str(), "%x:%x:%x", numbers.data(), &numbers[1], &numbers[2]) == 3
               ? std::optional(numbers)
               : std::nullopt;
  };
  return parts(one) && parts(one) == parts(other);
}

std::vector<ByteCount> sizes_up_to(ByteCount most) {
  std::vector<ByteCount> sizes;
  for (ByteCount size = 1024; size <= most; size *= 2) sizes.push_back(size);
  return sizes;
}

class Survey {
 public:
  Survey(Machine& machine, std::function<void(const std::string&)> say)
      : machine_(machine), say_(std::move(say)), gpus_(machine.gpus()) {}

  std::string run() {
    if (gpus_.empty()) throw Unavailable("CUDA sees no GPU; check CUDA_VISIBLE_DEVICES");
    std::vector<std::string> described;
    described.reserve(gpus_.size());
    for (int gpu = 0; gpu < count(); ++gpu) described.push_back(describe(gpu));
    reserve();
    measure_host();
    measure_pairs();
    measure_kernels();
    machine_.release();
    measure_all_reduce();
    return json_object({{"format", json_text("icsim-probe")},
                        {"version", "1"},
                        {"gpus", json_list(described, "    ")},
                        {"tests", json_list(tests_, "    ")},
                        {"notes", json_list(notes_, "    ")}},
                       "  ") +
           '\n';
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Timing = std::function<Seconds(int count)>;

  int count() const { return static_cast<int>(gpus_.size()); }
  const Gpu& at(int gpu) const { return gpus_[static_cast<std::size_t>(gpu)]; }
  bool is_ready(int place) const { return ready_.count(place) > 0; }
  ByteCount copy_size() const { return std::min(buffer_, largest_copy); }

  void note(const std::string& text) {
    if (std::find(notes_.begin(), notes_.end(), json_text(text)) != notes_.end()) return;
    notes_.push_back(json_text(text));
    say_("note: " + text);
  }

  void attempt(const std::string& what, const std::function<void()>& action) {
    try {
      action();
    } catch (const Unavailable& failure) {
      note(what + ": " + failure.what());
    }
  }

  std::string describe_nvlinks(int gpu) {
    // By the far GPU, or else by the far end's kind and bus id.
    std::map<std::tuple<int, bool, std::string>, int> counts;
    for (unsigned index = 0; index < most_nvlinks; ++index) {
      const std::optional<NvLink> link = machine_.nvlink(at(gpu).bus_id, index);
      if (!link) continue;
      int peer = count() - 1;
      while (peer >= 0 && !is_same_device(at(peer).bus_id, link->far_bus_id)) --peer;
      ++counts[{peer, link->ends_at_switch, peer < 0 ? link->far_bus_id : ""}];
      if (peer >= 0) ++direct_links_[{gpu, peer}];
    }
    std::vector<std::string> ends;
    for (const auto& [end, links] : counts) {
      const auto& [peer, is_switch, bus_id] = end;
      ends.push_back(json_object({{"to", json_text(peer >= 0   ? "gpu"
                                                   : is_switch ? "switch"
                                                               : "other")},
                                  peer >= 0 ? Fields::value_type("gpu", json_number(peer))
                                            : Fields::value_type("bus_id", json_text(bus_id)),
                                  {"count", json_number(links)}}));
    }
    return json_list(ends);
  }

  std::string describe(int gpu) {
    const Gpu& known = at(gpu);
    Fields fields{{"name", json_text(known.name)},
                  {"bus_id", json_text(known.bus_id)},
                  {"compute_capability", json_number(known.capability)},
                  {"multiprocessors", json_number(known.multiprocessors)},
                  {"memory_bytes", std::to_string(known.memory)}};
    attempt("PCIe link", [&] {
      const PcieLink link = machine_.pcie_link(known.bus_id);
      fields.emplace_back("pcie", json_object({{"generation", json_number(link.generation)},
                                               {"width", json_number(link.width)}}));
    });
    attempt("PCIe paths", [&] {
      std::vector<std::string> paths;
      paths.reserve(gpus_.size());
      for (int other = 0; other < count(); ++other)
        paths.push_back(json_text(
            paths_[{gpu, other}] = other == gpu ? "X" : machine_.pcie_path(known.bus_id, at(other).bus_id)));
      fields.emplace_back("pcie_paths", json_list(paths));
    });
    attempt("NVLinks", [&] { fields.emplace_back("nvlinks", describe_nvlinks(gpu)); });
    return json_object(fields, "      ");
  }

  void reserve() {
    // A GPU that is all but full is left out; the others set the size.
    constexpr ByteCount least_buffer = 4 * mebibyte;
    for (const Gpu& gpu : gpus_) {
      while (buffer_ * 4 > gpu.free_memory && gpu.free_memory >= least_buffer * 4) buffer_ /= 2;
    }
    if (buffer_ < largest_buffer)
      note("little free memory: buffers are " + std::to_string(buffer_ / mebibyte) +
           " MiB, and larger tests are left out");
    for (int place = host; place < count(); ++place) {
      attempt(place == host ? "host memory" : "memory of GPU " + std::to_string(place), [&] {
        machine_.reserve(place, place == host ? copy_size() : buffer_);
        ready_.insert(place);
      });
    }
  }

  static std::string point(Fields fields, std::vector<Seconds> times) {
    std::sort(times.begin(), times.end());
    const Seconds median = times[times.size() / 2];
    fields.emplace_back("median_s", json_number(median.count()));
    fields.emplace_back("spread",
                        json_number((times[times.size() * 3 / 4] - times[times.size() / 4]) / median));
    return json_object(fields);
  }

  /// The first runs warm up, and say how many make a batch of about `batch`.
  void measure(const std::string& test, int from, int to, ByteCount size, const Timing& timing,
               Fields more = {}, Seconds batch = Seconds(1e-3)) {
    attempt(test, [&] {
      if (Clock::now() - start_ > time_limit) throw Unavailable("cut short, to end within two minutes");
      timing(1);
      const int in_batch = static_cast<int>(std::clamp(batch / timing(1), 1.0, 64.0));
      std::vector<Seconds> times(repeats);
      for (Seconds& time : times) time = timing(in_batch);
      Fields fields{{"from", from == host ? json_text("host") : json_number(from)},
                    {"to", to == host ? json_text("host") : json_number(to)},
                    {"size_bytes", std::to_string(size)}};
      fields.insert(fields.end(), more.begin(), more.end());
      points_.push_back(point(fields, times));
    });
  }

  void measure_copy(const std::string& test, Copy kind, int from, int to, ByteCount size) {
    if (is_ready(from) && is_ready(to))
      measure(test, from, to, size,
              [&](int times) { return machine_.time_copy(kind, from, to, size, times); });
  }

  void end_test(const std::string& test, Fields fields = {}) {
    if (points_.empty()) return;
    say_(test + ": " + std::to_string(points_.size()) + (points_.size() == 1 ? " point" : " points"));
    fields.insert(fields.begin(), {"test", json_text(test)});
    fields.emplace_back("points", json_list(points_, "      "));
    tests_.push_back(json_object(fields));
    points_.clear();
  }

  int first_ready_gpu() const {
    return ready_.upper_bound(host) != ready_.end() ? *ready_.upper_bound(host) : 0;
  }

  void measure_host() {
    for (const auto& [test, kind] : {std::pair{"host_to_device", Copy::to_device},
                                     {"device_to_host", Copy::to_host},
                                     {"host_duplex", Copy::both_ways}}) {
      const bool ends_at_host = kind == Copy::to_host;
      for (int gpu = 0; gpu < count(); ++gpu) {
        for (const ByteCount size :
             gpu == first_ready_gpu() ? sizes_up_to(copy_size()) : std::vector{copy_size()})
          measure_copy(test, kind, ends_at_host ? gpu : host, ends_at_host ? host : gpu, size);
      }
      end_test(test);
    }
    for (int gpu = 0; gpu < count(); ++gpu) {
      if (is_ready(gpu) && is_ready(host))
        measure("host_latency", gpu, host, 8, [&](int) { return machine_.time_load(gpu, host); });
    }
    end_test("host_latency");
  }

  void measure_pairs() {
    std::vector<std::pair<int, int>> with_access;
    std::vector<std::pair<int, int>> without;
    std::map<std::tuple<bool, int, std::string>, std::pair<int, int>> first_of_class;
    for (const int from : ready_) {
      for (const int to : ready_) {
        if (from == to || from == host || to == host) continue;
        bool has_access = false;
        attempt("peer access", [&] { has_access = machine_.has_peer_access(from, to); });
        (has_access ? with_access : without).emplace_back(from, to);
        first_of_class.try_emplace({has_access, direct_links_[{from, to}], paths_[{from, to}]}, from, to);
      }
    }
    if (count() == 1) note("one GPU: no pair is measured");
    if (!without.empty())
      note(std::to_string(without.size()) +
           " ordered pairs have no peer access, and are staged through the host");
    const auto measure_each = [&](const char* test, Copy kind,
                                  const std::vector<std::pair<int, int>>& pairs) {
      for (const auto& [from, to] : pairs) measure_copy(test, kind, from, to, copy_size());
      end_test(test);
    };
    const auto sweep = [&](const char* test, Copy kind, std::pair<int, int> pair) {
      for (const ByteCount size : sizes_up_to(copy_size()))
        measure_copy(test, kind, pair.first, pair.second, size);
      end_test(test);
    };
    for (const auto& [traits, pair] : first_of_class) {
      if (std::get<0>(traits)) sweep("peer_write", Copy::peer, pair);
      sweep("staged", Copy::staged, pair);
    }
    measure_each("peer_write", Copy::peer, with_access);
    measure_each("staged", Copy::staged, without);
    for (const std::pair<int, int>& pair : with_access)
      measure("peer_latency", pair.first, pair.second, 8,
              [&](int) { return machine_.time_load(pair.first, pair.second); });
    end_test("peer_latency");
  }

  void measure_products(int gpu) {
    // Long enough for the GPU to reach its power limit.
    constexpr Seconds sustained{0.05};
    for (const std::size_t tokens : {1, 16, 64, 2048, 8192}) {
      for (const auto& [inputs, outputs] :
           {std::pair<std::size_t, std::size_t>{4096, 4096}, {5120, 6400}, {8192, 8192}, {4096, 28'672}}) {
        const Product product{tokens, inputs, outputs};
        const ByteCount read = 2 * (tokens + outputs) * inputs;
        if (std::max(read, 2 * tokens * outputs) > buffer_) continue;
        measure(
            "gemm", gpu, gpu, read + 2 * tokens * outputs,
            [&](int times) { return machine_.time_product(gpu, product, times); },
            {{"flops", std::to_string(2 * tokens * inputs * outputs)},
             {"shape", json_list({std::to_string(tokens), std::to_string(inputs), std::to_string(outputs)})}},
            sustained);
      }
    }
    end_test("gemm");
  }

  void measure_kernels() {
    const int gpu = first_ready_gpu();
    if (!is_ready(gpu)) return;
    measure("launch", host, gpu, 0, [&](int) { return machine_.time_launch(gpu, 200); });
    end_test("launch");
    for (ByteCount size = 4 * mebibyte; size <= buffer_; size *= 2)
      measure("memory_read", gpu, gpu, size,
              [&](int times) { return machine_.time_memory_read(gpu, size, times); });
    end_test("memory_read");
    // One query is a decode step; a tile of them is as in prefill.
    for (const int queries : {1, 16}) {
      for (ByteCount size = 8 * mebibyte; size <= buffer_; size *= 4) {
        measure("cache_read", gpu, gpu, size,
                [&](int times) { return machine_.time_cache_read(gpu, size, queries, times); },
                {{"queries", json_number(queries)}});
      }
    }
    end_test("cache_read");
    measure_products(gpu);
  }

  void measure_all_reduce() {
    attempt("all_reduce", [&] {
      const std::vector<ByteCount> sizes = sizes_up_to(buffer_);
      const std::vector<std::vector<Seconds>> times = machine_.time_all_reduce(count(), sizes, repeats);
      for (std::size_t i = 0; i < times.size(); ++i)
        points_.push_back(point({{"size_bytes", std::to_string(sizes[i])}}, times[i]));
      end_test("all_reduce", {{"ranks", json_number(count())}});
    });
  }

  Machine& machine_;
  std::function<void(const std::string&)> say_;
  Clock::time_point start_ = Clock::now();
  std::vector<Gpu> gpus_;
  std::map<std::pair<int, int>, int> direct_links_;
  std::map<std::pair<int, int>, std::string> paths_;
  ByteCount buffer_ = largest_buffer;
  /// The places that have buffers.
  std::set<int> ready_;
  std::vector<std::string> points_;
  std::vector<std::string> tests_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string survey(Machine& machine, const std::function<void(const std::string&)>& say) {
  return Survey(machine, say).run();
}

}  // namespace icsim::probe
