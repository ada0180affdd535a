#include <algorithm>

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/profile_event.hpp"

namespace icsim::trace {
namespace {

/// RapidJSON reads from this, and the names of its functions are RapidJSON's.
class JsonInput {
 public:
  using Ch = char;

  JsonInput(const ByteSource& source, Location file) : source_(source), at_(std::move(file)) { refill(); }

  // NOLINTBEGIN(readability-identifier-naming)
  char Peek() const { return *next_; }
  char Take() {
    const char letter = *next_;
    if (++next_ >= end_) refill();
    return letter;
  }
  std::size_t Tell() const { return passed_ + static_cast<std::size_t>(next_ - block_.data()); }
  // NOLINTEND(readability-identifier-naming)

  bool has_ended() const { return end_ == block_.data(); }
  /// Gives the place that the parser has reached.
  Location location() const {
    constexpr std::size_t most = INT32_MAX;
    Position now = position_;
    now.pass({block_.data(), next_});
    return {at_.source, static_cast<int>(std::min(now.line, most)),
            static_cast<int>(std::min(now.column, most))};
  }

 private:
  struct Position {
    std::size_t line = 1;
    std::size_t column = 1;

    void pass(std::string_view text) {
      const std::size_t last = text.rfind('\n');
      line += static_cast<std::size_t>(std::ranges::count(text, '\n'));
      column = last == std::string_view::npos ? column + text.size() : text.size() - last;
    }
  };

  void refill() {
    position_.pass({block_.data(), end_});
    passed_ += static_cast<std::size_t>(end_ - block_.data());
    next_ = block_.data();
    end_ = next_ + source_(block_);
    if (has_ended()) block_.front() = '\0';
  }

  const ByteSource& source_;
  Location at_;
  std::vector<char> block_ = std::vector<char>(1 << 18);
  const char* next_ = block_.data();
  const char* end_ = block_.data();
  std::size_t passed_ = 0;
  Position position_;
};

std::optional<HostCall::Kind> host_call_named(std::string_view name) {
  using enum HostCall::Kind;
  static constexpr std::array<std::pair<std::string_view, HostCall::Kind>, 11> words{
      {{"GraphLaunch", graph_launch},
       {"Launch", launch},
       {"Memset", launch},
       {"Memcpy", copy},
       {"StreamWaitEvent", stream_wait},
       {"EventRecord", event_record},
       {"StreamSynchronize", stream_sync},
       {"EventSynchronize", event_sync},
       {"Synchronize", device_sync},
       // Freeing memory waits for the GPU.
       {"Free", event_sync},
       // An old profiler has no name for the newer ways to launch a kernel.
       {"INVALID", launch}}};
  for (const auto& [word, kind] : words) {
    if (name.find(word) != std::string_view::npos) return kind;
  }
  return std::nullopt;
}

/// A ProfileHandler takes the values of a file from the parser, one by one, and keeps what a replay needs of
/// each event.
class ProfileHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ProfileHandler> {
 public:
  using Field = ProfileEvent::Field;

  ProfileHandler(const JsonInput& input, RankTrace& rank) : input_(input), rank_(rank) {}

  Profile profile;
  bool has_events = false;

  // NOLINTBEGIN(readability-identifier-naming)
  bool Int(int number) { return Double(number); }
  bool Uint(unsigned number) { return Double(number); }
  bool Int64(std::int64_t number) { return Double(static_cast<double>(number)); }
  bool Uint64(std::uint64_t number) { return Double(static_cast<double>(number)); }
  bool Double(double number) {
    if (section_ == Section::base_time) rank_.clock_origin += Seconds(number / 1e9);
    return take(number);
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copies*/) {
    return take(std::string_view(text, size));
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copies*/) {
    const std::string_view key(text, size);
    if (depth_ == 1) section_ = section_named(key);
    if (section_ == Section::events && depth_ == record_depth) {
      is_in_arguments_ = key == "args";
      expect(ProfileEvent::of_event_key(key));
    } else if (section_ == Section::events) {
      expect(is_in_arguments_ && depth_ == record_depth + 1 ? ProfileEvent::of_argument_key(key)
                                                            : Field::other);
    } else {
      expect(header_field(key));
    }
    return true;
  }
  bool StartObject() {
    descend();
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (depth_ <= record_depth + (section_ == Section::job ? 1 : 0)) end_record();
    --depth_;
    return true;
  }
  bool StartArray() {
    // A file may be the bare list of its events.
    if (depth_ == 0) {
      section_ = Section::events;
      ++depth_;
    }
    descend();
    has_events = has_events || section_ == Section::events;
    if (field_ == Field::input_shapes && depth_ == field_depth_ + 2) event_.begin_shape();
    return true;
  }
  bool EndArray(rapidjson::SizeType /*items*/) {
    --depth_;
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  enum class Section : std::uint8_t { events, job, devices, base_time, other };
  /// An event is an object in a list in the file's object.
  static constexpr std::size_t record_depth = 3;

  static Section section_named(std::string_view key) {
    static constexpr std::array<std::string_view, 4> keys{"traceEvents", "distributedInfo",
                                                          "deviceProperties", "baseTimeNanoseconds"};
    return static_cast<Section>(std::ranges::find(keys, key) - keys.begin());
  }

  Field header_field(std::string_view key) const {
    if (section_ == Section::devices) return key == "name" ? Field::name : Field::other;
    if (section_ != Section::job) return Field::other;
    if (depth_ == 2) return key == "rank" ? Field::rank : key == "world_size" ? Field::peer : Field::other;
    if (key == "pg_name") return Field::group_name;
    return key == "pg_size" ? Field::group_size : key == "ranks" ? Field::group_ranks : Field::other;
  }

  void descend() {
    constexpr std::size_t deepest = 64;
    if (++depth_ > deepest) reject(input_.location(), "this is nested over 64 deep, which no trace is");
  }

  void expect(Field field) {
    field_ = field;
    field_depth_ = depth_;
  }

  bool take(auto value) {
    depth_ == field_depth_ ? event_.set(field_, value) : event_.append(field_, value);
    return true;
  }

  void end_record() {
    if (section_ == Section::events && event_.text(Field::phase) == "X") add_event();
    if (section_ == Section::devices && rank_.gpu.empty()) rank_.gpu = printable(event_.text(Field::name));
    if (section_ == Section::job) add_job();
    event_.clear();
    expect(Field::other);
  }

  void add_job() {
    if (event_.has(Field::rank)) rank_.rank = event_.count(Field::rank, most_ranks);
    if (event_.has(Field::peer)) rank_.world_size = event_.count(Field::peer, most_ranks);
    if (event_.has(Field::group_name)) profile.groups.push_back(event_.details().group);
  }

  /// Gives an event's times. A file counts microseconds since some distant origin, so the times are kept
  /// relative to its first event.
  Timed times() {
    constexpr double most_microseconds = max_simulated_time.value() * 1e6 / 4;
    constexpr double most_exact = 9e15;
    const std::optional<double> start = event_.number(Field::start);
    const std::optional<double> duration = event_.number(Field::duration);
    if (start && !origin_) rank_.clock_origin += Seconds(origin_.emplace(*start) / 1e6);
    const double since = start.value_or(NAN) - origin_.value_or(0);
    if (!(std::abs(since) < most_microseconds) || !duration ||
        !(*duration >= 0 && *duration < most_microseconds))
      reject(
          input_.location(),
          "the event that ends here needs a 'ts' within three days of the others, and a 'dur' of 0 or more");
    const std::optional<std::size_t> correlation = event_.count(Field::correlation, most_exact);
    return {Seconds(since / 1e6), Seconds((since + *duration) / 1e6),
            correlation ? static_cast<std::int64_t>(*correlation) : -1};
  }

  /// Gives a number for a thread or a stream, which a file may name by a number or by a text.
  double identity(Field field) {
    const std::optional<double> number = event_.number(field);
    return number && !std::isnan(*number) ? *number : -1.0 - identities_.place_of(event_.text(field));
  }

  Index thread() {
    return threads_.try_emplace(identity(Field::thread), static_cast<Index>(threads_.size())).first->second;
  }

  std::uint16_t stream() {
    const auto device = static_cast<std::int64_t>(event_.count(Field::process, most_ranks).value_or(0));
    const auto [entry, is_new] = streams_.try_emplace(
        {device, identity(event_.has(Field::stream) ? Field::stream : Field::thread)}, streams_.size());
    if (is_new) profile.stream_devices.push_back(device);
    if (streams_.size() > most_streams) reject(input_.location(), "this is over the limit of 4,096 streams");
    return entry->second;
  }

  void add_event() {
    const std::string& category = event_.text(Field::category);
    const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::find(names, category) != names.end();
    };
    if (is_one_of({"cpu_op", "user_annotation", "Operator"})) return add_operator();
    if (is_one_of({"kernel", "Kernel"})) return add_operation(TraceNode::Kind::kernel);
    if (is_one_of({"gpu_memcpy", "gpu_memset", "Memcpy", "Memset"}))
      return add_operation(TraceNode::Kind::copy);
    if (is_one_of({"cuda_runtime", "cuda_driver", "Runtime"})) {
      if (const std::optional<HostCall::Kind> kind = host_call_named(event_.text(Field::name)))
        profile.host_calls.push_back({times(), thread(), *kind});
    }
    if (category == "cuda_sync" && event_.text(Field::name) == "Stream Wait Event")
      profile.waiting_streams[times().correlation] = stream();
    if (profile.host_calls.size() > most_nodes) reject_size();
  }

  [[noreturn]] void reject_size() const {
    reject(input_.location(),
           "this file is over the limit of 50 million kernels or calls; record fewer steps");
  }

  void add_operation(TraceNode::Kind kind) {
    GpuOperation operation{times(), profile.names.place_of(event_.text(Field::name))};
    if (operation.name == kernel_kinds_.size())
      kernel_kinds_.push_back(kernel_named(event_.text(Field::name)));
    operation.stream = stream();
    operation.kind = kind;
    if (kind == TraceNode::Kind::kernel && kernel_kinds_[operation.name] != KernelKind::compute) {
      operation.kind = TraceNode::Kind::communication;
      if (event_.has(Field::collective) || event_.has(Field::input_elements)) {
        operation.details = static_cast<Index>(profile.kernel_details.size());
        profile.kernel_details.push_back(event_.details());
      }
    }
    profile.operations.push_back(operation);
    if (profile.operations.size() > most_nodes) reject_size();
  }

  void add_operator() {
    if (const std::optional<std::size_t> number = event_.count(Field::operator_number, no_place))
      profile.operator_numbers.push_back(static_cast<Index>(*number));
    const std::string& name = event_.text(Field::name);
    const bool is_record = name == "record_param_comms";
    const auto [known, is_new] = communicates_.try_emplace(name);
    if (is_new)
      known->second = is_record || name.starts_with("nccl:") || name.starts_with("c10d::") ||
                      (name.find("::") != std::string::npos && !name.starts_with("FSDP") &&
                       kernel_named(name) != KernelKind::compute);
    if (!known->second || event_.text(Field::collective) == "wait") return;
    profile.host_operators.push_back({times(), thread(), event_.details(), is_record});
  }

  static constexpr std::size_t most_streams = 4096;

  const JsonInput& input_;
  RankTrace& rank_;
  ProfileEvent event_;
  Section section_ = Section::other;
  std::size_t depth_ = 0;
  /// The values that come now belong to this field, whose key stood at this depth.
  Field field_ = Field::other;
  std::size_t field_depth_ = 0;
  bool is_in_arguments_ = false;
  std::optional<double> origin_;
  NameTable identities_;
  std::map<double, Index> threads_;
  std::map<std::pair<std::int64_t, double>, std::uint16_t> streams_;
  std::vector<KernelKind> kernel_kinds_;
  std::unordered_map<std::string, bool> communicates_;
};

}  // namespace

Profile read_profile(const ByteSource& source, RankTrace& rank) {
  constexpr unsigned flags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;
  JsonInput input(source, rank.file);
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, JsonInput> text(input);
  ProfileHandler handler(input, rank);
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<flags>(text, handler);
  if (parsed.Code() == rapidjson::kParseErrorDocumentEmpty || (parsed.IsError() && parsed.Offset() < 2))
    reject(rank.file, "this file is empty or is not JSON in UTF-8, which a trace of the PyTorch profiler is");
  if (parsed.IsError() && input.has_ended())
    reject(
        input.location(),
        "this trace is incomplete: the file is cut short here, and its kernels come last; copy or record it "
        "again");
  if (parsed.IsError())
    reject(input.location(),
           fmt::format("this is not valid JSON: {}", lower_case(rapidjson::GetParseError_En(parsed.Code()))));
  if (!handler.has_events)
    reject(rank.file, "this is no trace of the PyTorch profiler, since it has no 'traceEvents'");
  return std::move(handler.profile);
}

}  // namespace icsim::trace
