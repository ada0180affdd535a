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
constexpr int repeats = 7;
/// Other measurements stop after this time, which leaves time for the all-reduce within two minutes.
constexpr Seconds time_limit{70};

/// Says whether two bus ids name one device. CUDA writes "0000:1b:00.0" where NVML writes "00000000:1B:00.0".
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

/// Gives the windows (bytes in flight) to measure, from one read to 2 MiB. The steps are fine enough to show
/// where the rate stops growing.
std::vector<ByteCount> windows() {
  std::vector<ByteCount> all;
  for (ByteCount window = read_size; window <= 2 * mebibyte; window *= 2) {
    all.push_back(window);
    if (window >= 16 * 1024UL && window < 2 * mebibyte) all.push_back(window * 3 / 2);
  }
  return all;
}

std::string name_of(int place) { return place == host ? "the host" : "GPU " + std::to_string(place); }

class Survey {
 public:
  Survey(Machine& machine, const Outlet& outlet)
      : machine_(machine), say_(outlet.say), report_(outlet), gpus_(machine.gpus()) {}

  void run() {
    if (gpus_.empty()) throw Unavailable("CUDA sees no GPU; check CUDA_VISIBLE_DEVICES");
    describe_gpus();
    reserve();
    describe_gpus();
    measure_host();
    measure_pairs();
    measure_kernels();
    attempt("releasing the GPUs", [&] { machine_.release(); });
    measure_all_reduce();
    report_.finish();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Timing = std::function<Seconds(int count)>;

  int count() const { return static_cast<int>(gpus_.size()); }
  const Gpu& at(int gpu) const { return gpus_[static_cast<std::size_t>(gpu)]; }
  bool is_ready(int gpu) const { return ready_.count(gpu) > 0; }
  bool is_ready(int from, int to) const {
    if (from == host || to == host) return has_host_buffers_.count(from == host ? to : from) > 0;
    return is_ready(from) && is_ready(to);
  }
  ByteCount copy_size() const { return std::min(buffer_, largest_copy); }

  /// Runs an action, and records its failure. Each fault is kept with the `ends` of its transfer. A test that
  /// is merely left out gets one note for all its ends.
  void attempt(const std::string& what, const std::function<void()>& action, const std::string& ends = "") {
    report_.begin(what + ends);
    try {
      action();
    } catch (const Fault& fault) {
      report_.add_fault(what + ends + ": " + fault.what());
    } catch (const Unavailable& failure) {
      report_.add_note(what + ": " + failure.what());
    }
  }

  std::string describe_nvlinks(int gpu) {
    // Links are counted by the far GPU, or else by the far end's kind and bus id.
    std::map<std::tuple<int, bool, std::string>, int> counts;
    for (const NvLink& link : machine_.nvlinks(at(gpu).bus_id)) {
      int peer = count() - 1;
      while (peer >= 0 && !is_same_device(at(peer).bus_id, link.far_bus_id)) --peer;
      const int links = ++counts[{peer, link.ends_at_switch, peer < 0 ? link.far_bus_id : ""}];
      if (peer >= 0) direct_links_[{gpu, peer}] = links;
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
      if (link.device_id != 0) fields.emplace_back("device_id", json_number(link.device_id));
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
    if (numa_nodes_.count(gpu) > 0) fields.emplace_back("numa_node", json_number(numa_nodes_.at(gpu)));
    return json_object(fields, "      ");
  }

  void describe_gpus() {
    std::vector<std::string> described;
    described.reserve(gpus_.size());
    for (int gpu = 0; gpu < count(); ++gpu) described.push_back(describe(gpu));
    report_.set_gpus(described);
  }

  void reserve() {
    // A GPU that is all but full is left out; the others set the size.
    constexpr ByteCount least_buffer = 4 * mebibyte;
    for (const Gpu& gpu : gpus_) {
      while (buffer_ * 4 > gpu.free_memory && gpu.free_memory >= least_buffer * 4) buffer_ /= 2;
    }
    if (buffer_ < largest_buffer)
      report_.add_note("little free memory: buffers are " + std::to_string(buffer_ / mebibyte) +
                       " MiB, and larger tests are left out");
    for (int gpu = 0; gpu < count(); ++gpu) {
      attempt("memory of " + name_of(gpu), [&] {
        machine_.reserve(gpu, buffer_);
        ready_.insert(gpu);
      });
      if (is_ready(gpu)) attempt("host memory", [&] { reserve_host(gpu); });
    }
  }

  void reserve_host(int gpu) {
    const std::optional<int> node = machine_.reserve_host(gpu, copy_size());
    has_host_buffers_.insert(gpu);
    if (node) numa_nodes_[gpu] = *node;
    if (!node && count() > 1)
      report_.add_note("host memory is not bound to the GPUs' NUMA nodes, so some may use the far socket's");
  }

  static std::string point(Fields fields, std::vector<Seconds> times) {
    std::sort(times.begin(), times.end());
    const Seconds median = times[times.size() / 2];
    fields.emplace_back("median_s", json_number(median.count()));
    fields.emplace_back("spread",
                        json_number((times[times.size() * 3 / 4] - times[times.size() / 4]) / median));
    return json_object(fields);
  }

  /// Measures one point of a test. The first runs warm up, and show how many operations make a batch that
  /// takes about `batch`.
  void measure(const std::string& test, int from, int to, ByteCount size, const Timing& timing,
               Fields more = {}, Seconds batch = Seconds(1e-3)) {
    attempt(
        test,
        [&] {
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
        },
        from == to ? " on " + name_of(from) : " from " + name_of(from) + " to " + name_of(to));
  }

  void measure_copy(const std::string& test, Copy kind, int from, int to, ByteCount size) {
    if (is_ready(from, to))
      measure(test, from, to, size,
              [&](int times) { return machine_.time_copy(kind, from, to, size, times); });
  }

  void end_test(const std::string& test, Fields fields = {}) {
    if (points_.empty()) return;
    say_(test + ": " + std::to_string(points_.size()) + (points_.size() == 1 ? " point" : " points"));
    fields.insert(fields.begin(), {"test", json_text(test)});
    fields.emplace_back("points", json_list(points_, "      "));
    report_.add_test(json_object(fields));
    points_.clear();
  }

  int first_ready_gpu() const { return ready_.empty() ? 0 : *ready_.begin(); }

  /// Measures reads at each window. A point's size is the bytes in flight and its time is their round trip,
  /// so size over time is the rate.
  void measure_windows(const char* test, int gpu, int owner) {
    for (const ByteCount window : windows()) {
      if (is_ready(gpu, owner) && window * 4 <= copy_size())
        measure(test, gpu, owner, window, [&](int) { return machine_.time_window(gpu, owner, window); });
    }
    end_test(test, {{"read_bytes", std::to_string(read_size)}});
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
      if (is_ready(gpu, host))
        measure("host_latency", gpu, host, 8, [&](int) { return machine_.time_load(gpu, host); });
    }
    end_test("host_latency");
    measure_windows("host_window", first_ready_gpu(), host);
  }

  void measure_pairs() {
    std::vector<std::pair<int, int>> with_access;
    std::vector<std::pair<int, int>> without;
    std::map<std::tuple<bool, int, std::string>, std::pair<int, int>> first_of_class;
    for (const int from : ready_) {
      for (const int to : ready_) {
        if (from == to) continue;
        bool has_access = false;
        attempt("peer access", [&] { has_access = machine_.has_peer_access(from, to); });
        (has_access ? with_access : without).emplace_back(from, to);
        first_of_class.try_emplace({has_access, direct_links_[{from, to}], paths_[{from, to}]}, from, to);
      }
    }
    if (count() == 1) report_.add_note("one GPU: no pair is measured");
    if (!without.empty())
      report_.add_note(std::to_string(without.size()) +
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
      if (std::get<0>(traits)) measure_windows("peer_window", pair.first, pair.second);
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
    // A batch runs for this long, so that the GPU reaches its power limit.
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
    // One query stands for a decode step, and a tile of 16 for prefill.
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
      if (ready_.empty()) throw Unavailable("no GPU has room for it");
      const AllReduce run = machine_.time_all_reduce({ready_.begin(), ready_.end()}, sizes, repeats);
      for (const std::string& fault : run.faults) report_.add_fault("all_reduce: " + fault);
      for (std::size_t i = 0; i < run.times.size(); ++i)
        points_.push_back(point({{"size_bytes", std::to_string(sizes[i])}}, run.times[i]));
      std::vector<std::string> members;
      for (const int gpu : ready_) members.push_back(json_number(gpu));
      end_test("all_reduce", {{"ranks", std::to_string(ready_.size())}, {"gpus", json_list(members)}});
    });
  }

  Machine& machine_;
  std::function<void(const std::string&)> say_;
  Report report_;
  Clock::time_point start_ = Clock::now();
  std::vector<Gpu> gpus_;
  std::map<std::pair<int, int>, int> direct_links_;
  std::map<std::pair<int, int>, std::string> paths_;
  ByteCount buffer_ = largest_buffer;
  /// The GPUs in `ready_` have buffers of their own, and those in `has_host_buffers_` have some on the host
  /// too.
  std::set<int> ready_;
  std::set<int> has_host_buffers_;
  std::map<int, int> numa_nodes_;
  std::vector<std::string> points_;
};

}  // namespace

void survey(Machine& machine, const Outlet& outlet) { Survey(machine, outlet).run(); }

}  // namespace icsim::probe
