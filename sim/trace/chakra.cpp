#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "chakra.pb.h"
#include "icsim/core/text.hpp"
#include "icsim/trace/names.hpp"

namespace icsim::trace {
namespace {

namespace protobuf = google::protobuf::io;

enum NodeType { memory_load = 2, memory_store, compute_node, send_node, receive_node, collective_node };

class ChakraInput final : public protobuf::CopyingInputStream {
 public:
  explicit ChakraInput(const ByteSource& source) : source_(source) {}
  int Read(void* buffer, int size) override {
    return static_cast<int>(source_({static_cast<char*>(buffer), static_cast<std::size_t>(size)}));
  }

 private:
  const ByteSource& source_;
};

const chakra::Attribute* attribute(const chakra::Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes(), name, &chakra::Attribute::name);
  return found != node.attributes().end() ? &*found : nullptr;
}

/// Converters differ in the type that they give to a number, and only one of these is set.
std::optional<double> number_of(const chakra::Node& node, std::string_view name) {
  const chakra::Attribute* value = attribute(node, name);
  if (value == nullptr || value->has_text()) return std::nullopt;
  return value->real() + value->signed32() + static_cast<double>(value->signed64()) + value->unsigned32() +
         static_cast<double>(value->unsigned64()) + (value->flag() ? 1 : 0);
}

/// This is a node as the file has it, before its place in the order of the dependencies is known.
struct ListedNode {
  std::uint64_t id = 0;
  TraceNode node;
  std::vector<std::uint64_t> dependencies;
  Index call = no_place;
};

class ChakraReader {
 public:
  explicit ChakraReader(const Location& file) : rank_{.file = file, .has_timeline = false} {}

  RankTrace read(const ByteSource& source) {
    read_messages(source);
    if (std::ranges::none_of(listed_, [](const ListedNode& each) { return each.node.is_kernel(); }))
      reject(rank_.file, "this Chakra trace has no node that runs on a GPU");
    add_in_order();
    rank_.names = names_.labels();
    remark();
    return std::move(rank_);
  }

 private:
  void read_messages(const ByteSource& source) {
    constexpr std::uint32_t longest_message = 64 << 20;
    ChakraInput input(source);
    protobuf::CopyingInputStreamAdaptor stream(&input);
    chakra::Node node;
    std::string bytes;
    for (std::size_t count = 0;; ++count) {
      protobuf::CodedInputStream message(&stream);
      const void* data = nullptr;
      int available = 0;
      if (!message.GetDirectBufferPointer(&data, &available)) return;
      std::uint32_t size = 0;
      if (!message.ReadVarint32(&size) || size > longest_message ||
          !message.ReadString(&bytes, static_cast<int>(size)))
        reject(rank_.file,
               fmt::format("this trace is incomplete, or is not Chakra's: the file is cut short in its "
                           "message {}; copy or convert it again",
                           count + 1));
      // The first message is about the file as a whole.
      if (count == 0) continue;
      if (!node.ParseFromString(bytes))
        reject(rank_.file, fmt::format("message {} is no Chakra node; is this an .et file?", count + 1));
      if (count > most_nodes) reject(rank_.file, "this file is over the limit of 50 million nodes");
      add(node);
    }
  }

  [[noreturn]] void reject_node(const chakra::Node& node, std::string_view fault) const {
    reject(rank_.file,
           fmt::format("node {} ('{}') {}", node.id(), printable(node.name().substr(0, 80)), fault));
  }

  std::optional<std::size_t> count_of(const chakra::Node& node, std::string_view name, double most) const {
    const std::optional<double> number = number_of(node, name);
    if (number && !(*number >= 0 && *number <= most))
      reject_node(node, fmt::format("has a {} of {}, which is not between 0 and {}", name, *number, most));
    return number ? std::optional(static_cast<std::size_t>(*number)) : std::nullopt;
  }

  Call call_of(const chakra::Node& node) {
    using enum CallKind;
    static constexpr std::array kinds{all_reduce, reduce,     all_gather,     gather,         scatter,
                                      broadcast,  all_to_all, reduce_scatter, reduce_scatter, barrier};
    Call call;
    if (node.type() == collective_node) {
      const std::optional<std::size_t> type = count_of(node, "comm_type", kinds.size() - 1);
      call.kind = type ? kinds.at(*type) : call_named(node.name());
    } else {
      call.kind = node.type() == send_node ? send : recv;
      call.peer = count_of(node, call.kind == send ? "comm_dst" : "comm_src", most_ranks);
      call.tag = static_cast<std::int64_t>(count_of(node, "comm_tag", UINT32_MAX).value_or(0));
    }
    if (const auto size = count_of(node, "comm_size", max_size.real() / 1024); size || call.kind == barrier)
      call.size = Bytes(static_cast<std::int64_t>(size.value_or(0)));
    if (call.kind == unknown || call.kind == send_recv) call.size.reset();
    const chakra::Attribute* group = attribute(node, "pg_name");
    const std::optional<double> group_number = number_of(node, "pg_name");
    call.group = rank_.place_of({group_number       ? fmt::format("{}", *group_number)
                                 : group != nullptr ? group->text()
                                                    : ""});
    return call;
  }

  void add(const chakra::Node& node) {
    constexpr double most_microseconds = max_simulated_time.value() * 1e6 / 4;
    const auto microseconds = static_cast<double>(node.duration_microseconds());
    if (microseconds > most_microseconds) reject_node(node, "lasts over three days");
    const bool is_on_gpu = number_of(node, "is_cpu_op").value_or(0) == 0 && node.type() >= memory_load &&
                           node.type() <= collective_node;
    ListedNode& listed = listed_.emplace_back(ListedNode{node.id()});
    listed.dependencies.assign(node.data_dependencies().begin(), node.data_dependencies().end());
    // In a recorded file, a control dependency is the operator that called this one, and says nothing of
    // order.
    if (attribute(node, "tid") == nullptr)
      std::ranges::copy(node.control_dependencies(), std::back_inserter(listed.dependencies));
    TraceNode& own = listed.node;
    own.name = names_.place_of(node.name());
    (is_on_gpu ? own.duration : own.delay) = Seconds(microseconds / 1e6);
    own.kind = !is_on_gpu                    ? TraceNode::Kind::host
               : node.type() < compute_node  ? TraceNode::Kind::copy
               : node.type() == compute_node ? TraceNode::Kind::kernel
                                             : TraceNode::Kind::communication;
    if (!is_on_gpu) return;
    const double stream = number_of(node, "stream").value_or(number_of(node, "tid").value_or(0));
    own.stream = streams_.try_emplace(std::isnan(stream) ? 0 : stream, streams_.size()).first->second;
    if (own.kind == TraceNode::Kind::kernel) rank_.compute += own.duration;
    if (own.kind == TraceNode::Kind::kernel && microseconds == 0 && number_of(node, "num_ops") > 0)
      ++untimed_;
    if (own.kind == TraceNode::Kind::communication) {
      listed.call = static_cast<Index>(calls_.size());
      calls_.push_back(call_of(node));
    }
    const auto start = static_cast<double>(node.start_microseconds());
    if (!own.is_kernel()) return;
    recorded_ = {std::min(recorded_.first, start), std::max(recorded_.second, start + microseconds)};
    has_starts_ = has_starts_ || start > 0;
  }

  /// Gives the places of each node's dependencies. A converter leaves some that name no node.
  std::vector<std::vector<Index>> resolve_dependencies() {
    std::unordered_map<std::uint64_t, Index> places;
    for (const ListedNode& listed : listed_) {
      if (!places.try_emplace(listed.id, static_cast<Index>(places.size())).second)
        reject(rank_.file, fmt::format("two nodes have the id {}", listed.id));
    }
    std::vector<std::vector<Index>> all;
    for (ListedNode& listed : listed_) {
      std::vector<Index>& own = all.emplace_back();
      for (const std::uint64_t id : std::exchange(listed.dependencies, {})) {
        const auto found = places.find(id);
        found != places.end() ? own.push_back(found->second) : static_cast<void>(++dangling_);
      }
      std::ranges::sort(own);
      own.erase(std::unique(own.begin(), own.end()), own.end());
    }
    return all;
  }

  [[noreturn]] void reject_cycle(const std::vector<std::vector<Index>>& dependencies,
                                 const std::vector<std::size_t>& waits) const {
    std::vector<std::string> ids;
    const auto is_stuck = [&](std::size_t place) { return waits[place] > 0; };
    const auto first = static_cast<std::size_t>(std::ranges::max_element(waits) - waits.begin());
    for (const std::size_t place : cycle_from(
             first, [&](std::size_t each) { return *std::ranges::find_if(dependencies[each], is_stuck); }))
      ids.push_back(std::to_string(listed_[place].id));
    reject(rank_.file,
           fmt::format("these nodes form a cycle, in which each depends on the next: {}", join_some(ids, 8)));
  }

  /// Keeps the file's order as far as the dependencies allow, since that is the order of its collectives.
  void add_in_order() {
    const std::vector<std::vector<Index>> dependencies = resolve_dependencies();
    std::vector<std::vector<Index>> followers(listed_.size());
    std::vector<std::size_t> waits;
    std::priority_queue<Index, std::vector<Index>, std::greater<>> ready;
    for (Index i = 0; i < listed_.size(); ++i) {
      if (waits.emplace_back(dependencies[i].size()) == 0) ready.push(i);
      for (const Index earlier : dependencies[i]) followers[earlier].push_back(i);
    }
    places_.assign(listed_.size(), no_place);
    rank_.first_start = max_simulated_time;
    while (!ready.empty()) {
      const Index next = ready.top();
      ready.pop();
      place(next, dependencies[next]);
      for (const Index follower : followers[next]) {
        if (--waits[follower] == 0) ready.push(follower);
      }
    }
    if (std::ranges::max(waits) > 0) reject_cycle(dependencies, waits);
  }

  /// Adds a node to the rank. Host work that waits for no GPU ends at a known time, so it needs no node, and
  /// its followers start from that time.
  void place(Index next, const std::vector<Index>& dependencies) {
    TraceNode& node = listed_[next].node;
    const std::size_t before = rank_.predecessors.size();
    for (const Index earlier : dependencies) {
      if (places_[earlier] != no_place) rank_.predecessors.push_back(places_[earlier]);
      if (places_[earlier] == no_place)
        node.host_time = std::max(node.host_time, listed_[earlier].node.host_time);
    }
    const bool is_root = rank_.predecessors.size() == before;
    if (is_root && node.kind == TraceNode::Kind::host) {
      node.host_time = std::min(node.host_time + node.delay, max_simulated_time);
      return;
    }
    if (is_root) rank_.first_start = std::min(rank_.first_start, node.host_time);
    if (const Index call = listed_[next].call; call != no_place) {
      // A communicator runs its collectives one after another.
      if (!is_message(calls_[call].kind)) {
        const auto [last, is_first] = last_in_group_.try_emplace(calls_[call].group);
        if (!is_first) rank_.predecessors.push_back(last->second);
        last->second = static_cast<Index>(rank_.nodes.size());
      }
      rank_.calls.push_back(std::move(calls_[call]));
    }
    places_[next] = rank_.add(node);
  }

  void remark() {
    if (has_starts_) rank_.span = Seconds((recorded_.second - recorded_.first) / 1e6);
    if (has_starts_)
      rank_.notes.emplace_back(
          "Chakra's nodes start when their dependencies have ended, and not at their recorded times.");
    if (dangling_ > 0)
      rank_.warnings.emplace_back(
          "this trace is incomplete: some dependencies name nodes that the file lacks, and are left out");
    if (untimed_ > 0)
      rank_.warnings.emplace_back(
          "some compute nodes have 'num_ops' and no duration, and take no time here; give them "
          "'duration_micros'");
    const auto communicates = [&](Index node) {
      return rank_.nodes[node].kind == TraceNode::Kind::communication;
    };
    bool is_awaited = false;
    for (std::size_t i = 0; i < rank_.nodes.size() && !is_awaited; ++i)
      is_awaited =
          !communicates(static_cast<Index>(i)) && std::ranges::any_of(rank_.predecessors_of(i), communicates);
    if (!is_awaited && !rank_.calls.empty() && listed_.size() > rank_.nodes.size() &&
        rank_.compute > Seconds())
      rank_.warnings.emplace_back(
          "no compute depends on a collective in this file, as is usual after Chakra's converter, so the "
          "replay "
          "hides communication that the job waits for; replay the profiler's own JSON instead");
  }

  RankTrace rank_;
  NameTable names_;
  std::vector<ListedNode> listed_;
  std::vector<Call> calls_;
  /// Each listed node has this place among the rank's nodes, if it has one.
  std::vector<Index> places_;
  std::map<double, std::uint16_t> streams_;
  std::map<Index, Index> last_in_group_;
  /// The kernels ran between these times, in microseconds.
  std::pair<double, double> recorded_{INFINITY, 0};
  bool has_starts_ = false;
  std::size_t dangling_ = 0;
  std::size_t untimed_ = 0;
};

}  // namespace

RankTrace read_chakra(const ByteSource& source, const Location& file) {
  return ChakraReader(file).read(source);
}

}  // namespace icsim::trace
