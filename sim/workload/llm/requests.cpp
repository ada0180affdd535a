#include "icsim/workload/llm/requests.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/random.hpp"
#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

/// Lengths are spread evenly from `least` to `most` tokens. A single number sets both.
struct Lengths {
  std::size_t least = 0;
  std::size_t most = 0;

  std::size_t draw(std::uint64_t random) const { return least + random % (most - least + 1); }
};

auto lengths_from(std::size_t least) {
  return [least](const Node& node) {
    if (node.is_list() && node.children.size() != 2)
      reject(node.at, node.key + ": give a number of tokens, or the least and the most, like [100, 2000]");
    const std::size_t first =
        read_whole_number(node.is_list() ? node.children[0] : node, least, most_request_tokens);
    return Lengths{first,
                   node.is_list() ? read_whole_number(node.children[1], first, most_request_tokens) : first};
  };
}

double read_arrival_rate(const Node& node) {
  const NumberAndUnit rate = split_number(node.scalar()).value_or(NumberAndUnit());
  const double seconds = rate.unit == "/min"                      ? 60
                         : rate.unit == "/h"                      ? 3600
                         : rate.unit.empty() || rate.unit == "/s" ? 1
                                                                  : 0;
  if (rate.number <= 0 || seconds == 0)
    reject(node.at, "rate: give requests above 0 for a second, a minute or an hour, like 20/s");
  return rate.number / seconds;
}

/// A Pace holds the keys that time the requests of a drawn load or of a trace.
struct Pace {
  std::size_t count = SIZE_MAX;
  double rate = 0;
  std::size_t concurrency = 0;
  std::size_t seed = 0;
  Lengths context;
  Lengths prompt;
  Lengths output;

  std::uint64_t random(std::size_t request, std::uint64_t purpose) const {
    return scramble(seed, 4 * request + purpose);
  }
};

const Schema<Pace>& pace_schema() {
  static const Schema<Pace> schema(
      "a load", {{"rate", "of Poisson arrivals, like 20/s; a trace's own times are stretched to it",
                  &Pace::rate, read_arrival_rate},
                 {"concurrency", "clients, each of which sends its next request when its last has ended",
                  &Pace::concurrency, whole_number(1, most_requests)},
                 {"seed", "of the draws", &Pace::seed, whole_number(0, std::size_t{1} << 50U)}});
  return schema;
}

Load pace_requests(const Node& map, const Pace& pace, RequestTrace trace) {
  if (pace.rate > 0 && pace.concurrency > 0)
    reject(map.location_of("concurrency"),
           "clients that wait for their answers have no 'rate'; keep one of them");
  std::vector<ServedRequest>& requests = trace.requests;
  const Seconds first = requests.front().at;
  const Seconds span = requests.back().at - first;
  const bool keeps_times = span > Seconds() && pace.concurrency == 0;
  Seconds at;
  for (std::size_t i = 0; i < requests.size() && (pace.rate > 0 || pace.concurrency > 0); ++i) {
    requests[i].at =
        keeps_times
            ? Seconds((requests[i].at - first) / span * static_cast<double>(requests.size() - 1) / pace.rate)
            : at;
    at += pace.rate > 0 ? Seconds(-std::log(to_share(pace.random(i, 3))) / pace.rate) : Seconds();
  }
  const auto late = std::ranges::upper_bound(requests, max_simulated_time / 2, {}, &ServedRequest::at);
  if (late != requests.end())
    reject(map.location_of("rate"),
           fmt::format("these requests come over more than 500,000 seconds; set 'count' to {} or less, or a "
                       "higher 'rate'{}",
                       late - requests.begin(),
                       map.find("file") != nullptr ? ", as in {file: NAME, rate: 10/s}" : ""));
  return {std::move(requests), pace.concurrency, pace.concurrency > 0 || (pace.rate > 0 && !keeps_times),
          std::move(trace.remarks)};
}

Load draw_requests(const Node& map, std::size_t context) {
  using Keys = Schema<Pace>;
  static const Keys schema = pace_schema().with(
      "a drawn load",
      {Keys::required({"count", "of requests, which all come at once unless 'rate' or 'concurrency' is given",
                       &Pace::count, whole_number(1, most_requests)}),
       {"context", "tokens already cached: a number, or [least, most]", &Pace::context, lengths_from(0)},
       {"prompt", "tokens to prefill, likewise", &Pace::prompt, lengths_from(0)},
       Keys::required({"output", "tokens to generate, likewise", &Pace::output, lengths_from(1)})});
  const Pace pace = schema.read(map, {.context = {context, context}});
  RequestTrace drawn;
  for (std::size_t i = 0; i < pace.count; ++i)
    drawn.requests.push_back({{},
                              pace.context.draw(pace.random(i, 0)),
                              pace.prompt.draw(pace.random(i, 1)),
                              pace.output.draw(pace.random(i, 2))});
  return pace_requests(map, pace, std::move(drawn));
}

Load replay_requests(const Node& map, std::size_t context) {
  using Keys = Schema<Pace>;
  static const Keys schema = pace_schema().with(
      "a trace of requests", {Keys::required({"file", "CSV or JSON Lines"}),
                              {"text", "what the file holds, if it is not to be read"},
                              {"count", "how many of its first requests are served; all unless given",
                               &Pace::count, whole_number(1, most_requests)}});
  const Pace pace = schema.read(map);
  const TextFile file(map.find("file")->scalar(),
                      require_key(map, "a trace of requests", {"text", "what the file holds"}).scalar());
  RequestTrace trace = read_request_trace(file, context, pace.count);
  if (map.find("seed") != nullptr && (trace.has_arrivals || pace.rate == 0))
    reject(map.location_of("seed"),
           "'seed' has no effect unless 'rate' draws the arrivals of a trace that has none; remove it");
  if (pace.count != SIZE_MAX && trace.requests.size() < pace.count)
    trace.remarks.push_back(
        fmt::format("{} has only {}", printable(file.name), counted(trace.requests.size(), "request")));
  if (!trace.has_arrivals && pace.rate == 0 && pace.concurrency == 0)
    trace.remarks.push_back(
        fmt::format("{} has no arrivals, so all its requests come at once; give {{file: NAME}} a 'rate' or a "
                    "'concurrency'",
                    printable(file.name)));
  return pace_requests(map, pace, std::move(trace));
}

}  // namespace

void resolve_requests(Node& node, const std::filesystem::path& folder) {
  if (node.is_scalar()) {
    Node name = node;
    name.key = "file";
    node.kind = Node::Kind::map;
    node.text.clear();
    node.children = {std::move(name)};
  }
  Node* name = node.find("file");
  if (name == nullptr || node.find("text") != nullptr) return;
  TextFile file = TextFile::load(folder_of(*name, folder) / name->scalar(), name->at);
  name->text = file.name;
  node.children.push_back({.kind = Node::Kind::scalar,
                           .text = std::move(file.text),
                           .key = "text",
                           .at = name->at,
                           .key_at = name->at});
}

Load read_load(const Node& node, std::size_t context) {
  if (node.is_map())
    return node.find("file") != nullptr ? replay_requests(node, context) : draw_requests(node, context);
  using Keys = Schema<ServedRequest>;
  static const Keys schema(
      "a request",
      {{"at", "when it arrives", &ServedRequest::at, read_time},
       {"context", "tokens already cached", &ServedRequest::context, whole_number(0, most_request_tokens)},
       {"prompt", "tokens to prefill", &ServedRequest::prompt, whole_number(0, most_request_tokens)},
       Keys::required(
           {"output", "tokens to generate", &ServedRequest::output, whole_number(1, most_request_tokens)})});
  if (node.items().empty())
    reject(node.at, "there are no requests; add one like {at: 0s, prompt: 1000, output: 100}");
  Load load;
  for (const Node& map : node.children) load.requests.push_back(schema.read(map, {.context = context}));
  std::ranges::stable_sort(load.requests, {}, &ServedRequest::at);
  return load;
}

}  // namespace icsim
