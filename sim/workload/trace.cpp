#include "icsim/workload/trace.hpp"

#include <fmt/core.h>

#include "icsim/core/bundled.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/trace/replay_program.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {
namespace {

constexpr KeyInfo files_key{"files", "a trace, a folder with one for each rank, or a list of those", true};

std::span<const Node> one_or_list(const Node& node) {
  return node.is_scalar() ? std::span(&node, 1) : std::span(node.items());
}

trace::Job job_of(const Node& map) {
  const Node& files = require_key(map, "a trace workload", files_key);
  std::vector<std::filesystem::path> paths;
  for (const Node& file : one_or_list(files)) paths.emplace_back(file.scalar());
  if (paths.empty()) reject(files.at, "files: the list is empty; name a trace, or a folder of them");
  return trace::load_job(paths);
}

double read_scale_factor(const Node& node) {
  constexpr double most = 1000;
  const std::optional<NumberAndUnit> parts = split_number(node.scalar());
  if (!parts || !parts->unit.empty() || !(parts->number >= 0 && parts->number <= most))
    reject(node.at, fmt::format("{}: '{}' is not a factor from 0 to 1000; write half the time as 0.5",
                                node.key, printable(node.text)));
  return parts->number;
}

std::vector<std::size_t> read_ranks(const Node& node) {
  std::vector<std::size_t> ranks;
  for (const Node& rank : one_or_list(node)) ranks.push_back(read_whole_number(rank, 0, trace::most_ranks));
  return ranks;
}

std::vector<DeviceId> place_ranks(const Node& map, const Platform& platform, const trace::Job& job) {
  const std::size_t wanted = job.world_size.value_or(0);
  const std::size_t least = std::max(wanted, job.least_world_size);
  const bool is_given = map.find("ranks") != nullptr || map.find("gpus") != nullptr;
  if (const std::size_t has = all_gpus(platform, map.at).size(); has < least)
    reject(map.location_of("files"),
           fmt::format("the trace has {} ranks, and {} has {}; raise 'nodes', or take another platform",
                       least, platform.name(), counted(has, "GPU")));
  std::vector<DeviceId> gpus = choose_ranks(map, platform, wanted);
  // Only a profile's header gives the number of ranks for sure. Other files may cover just some of the ranks.
  if (is_given && (gpus.size() < least || (job[0].world_size && gpus.size() != least)))
    reject(map.location_of(map.find("ranks") != nullptr ? "ranks" : "gpus"),
           fmt::format("the trace is of a job of {}{}, and this gives {}; a replay keeps the job's ranks",
                       job[0].world_size ? "" : "at least ", counted(least, "rank"), gpus.size()));
  return gpus;
}

}  // namespace

void resolve_trace(Node& map, const std::filesystem::path& folder) {
  Node* files = map.find("files");
  if (files == nullptr) return;
  std::vector<Node> all;
  std::string stamps;
  for (const Node& name : one_or_list(*files)) {
    for (const std::filesystem::path& file :
         trace::files_of(folder_of(name, folder) / name.scalar(), name.at)) {
      all.emplace_back(name).text = std::filesystem::absolute(file).lexically_normal().string();
      stamps += trace::stamp_of(file);
    }
  }
  *files = {Node::Kind::list, {}, std::move(all), files->key, files->at, files->key_at, files->layer};
  const Node stamp{.kind = Node::Kind::scalar,
                   .text = fmt::format("{:x}", std::hash<std::string>()(stamps)),
                   .at = files->at};
  set_at_path(map, "stamp", stamp);
}

std::size_t gpus_for_traces(const Node& map) {
  std::size_t gpus =
      map.find("stamp") != nullptr && map.find("files") != nullptr ? job_of(map).least_world_size : 0;
  if (const Node* ranks = map.find("ranks"); ranks != nullptr && gpus > 0)
    gpus = read_whole_number(*ranks, 1, trace::most_ranks);
  if (const Node* parts = map.find("workloads")) {
    for (const Node& part : parts->children) gpus = std::max(gpus, gpus_for_traces(part));
  }
  return gpus;
}

std::vector<Program> read_trace(const Node& map, const Platform& platform) {
  using Options = trace::ReplayOptions;
  using Keys = Schema<Options>;
  static const Keys schema(
      "a trace workload",
      {{workload_kind_key.name, workload_kind_key.help},
       Keys::required({files_key.name, files_key.help}),
       {"scale", "factor on the recorded time of every compute kernel", &Options::scale, read_scale_factor},
       {"host_scale", "factor on the gaps that the host leaves between kernels", &Options::host_scale,
        read_scale_factor},
       {"without", "ranks that are taken to be like the others, such as a straggler", &Options::without,
        read_ranks},
       {"ranks", "how many ranks the job had, if its files do not say"},
       {"gpus", "which GPUs run the ranks, in order; dealt evenly over the nodes unless given"},
       {"stamp", "stands for the files' sizes and dates; icsim fills it in"}});
  Options options = schema.read(map);
  trace::Job job = job_of(map);
  options.gpus = place_ranks(map, platform, job);
  options.without_at = map.location_of("without");
  if (map.find("ranks") != nullptr || map.find("gpus") != nullptr) job.world_size = options.gpus.size();
  std::vector<Program> programs;
  Program& program = programs.emplace_back(trace::replay_program(job, options));
  const Scale& scale = platform.scale();
  if (scale.flops != 1 || scale.memory_bandwidth != 1 || scale.kernels != 1)
    program.warnings.emplace_back(
        "the platform's 'scale' has no effect on recorded kernels; set workload.scale or "
        "workload.host_scale");
  return programs;
}

}  // namespace icsim
