#include "icsim/trace/job.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <zlib.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/profile_event.hpp"

namespace icsim::trace {
namespace {

namespace fs = std::filesystem;

/// zlib reads a file whether or not it is gzipped.
ByteSource open_file(const fs::path& path, const Location& named_at) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file)
    reject(named_at,
           fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  return [file, path](std::span<char> buffer) {
    const int size = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int code = Z_OK;
    const char* message = gzerror(file.get(), &code);
    if (code == Z_BUF_ERROR && size <= 0)
      reject(Location::of(path.string()),
             "this trace is incomplete: the gzipped file is cut short; copy or record it again");
    if (size < 0) reject({}, fmt::format("cannot read {}", message));
    return static_cast<std::size_t>(size);
  };
}

/// Gives a file's name in lower case, without a ".gz" at its end.
fs::path plain_name(const fs::path& path) {
  const fs::path name = lower_case(path.filename().string());
  return name.extension() == ".gz" ? name.stem() : name;
}

bool is_chakra(const fs::path& path) { return plain_name(path).extension() == ".et"; }

/// Says whether a file is a trace. Scenarios and the results of tests may be JSON too, so the start of the
/// file must have a trace's keys.
bool is_trace_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || path.filename().string().starts_with('.')) return false;
  if (is_chakra(path)) return true;
  const fs::path extension = plain_name(path).extension();
  if (extension == ".yaml" || extension == ".yml") return false;
  std::string start(1 << 16, '\0');
  start.resize(open_file(path, Location::of(path.string()))(start));
  const auto has = [&](std::string_view key) { return start.find(key) != std::string::npos; };
  return has("\"traceEvents\"") || has("\"deviceProperties\"") || has("\"distributedInfo\"") ||
         (has("\"ph\"") && has("\"ts\""));
}

std::shared_ptr<const RankTrace> load_rank(const fs::path& path) {
  static std::map<fs::path, std::pair<std::string, std::shared_ptr<const RankTrace>>> read_before;
  auto& [stamp, rank] = read_before[path];
  if (const std::string now = stamp_of(path); !rank || stamp != now) {
    const Location file = Location::of(fs::proximate(path).string());
    rank = std::make_shared<const RankTrace>(
        (is_chakra(path) ? read_chakra : read_kineto)(open_file(path, file), file));
    stamp = now;
  }
  return rank;
}

/// Chakra's files are named like "job.3.et", and a profile of a job without torch.distributed like
/// "rank3.json".
std::optional<std::size_t> rank_in_name(const RankTrace& file) {
  const std::string name = plain_name(*file.file.source).stem().string();
  const std::size_t word = name.find("rank");
  const bool has_word = word != std::string::npos && file.has_timeline;
  const std::vector<std::size_t> numbers = numbers_in(has_word ? name.substr(word) : name);
  if (numbers.empty()) return std::nullopt;
  const std::size_t number = has_word ? numbers.front() : numbers.back();
  return number < most_ranks ? std::optional(number) : std::nullopt;
}

std::size_t rank_of(const RankTrace& file, bool is_alone) {
  if (file.rank) return *file.rank;
  const std::optional<std::size_t> named = rank_in_name(file);
  if (is_alone) return file.has_timeline ? 0 : named.value_or(0);
  if (!named)
    reject(file.file, fmt::format("nothing says which rank this file is of; name it like {}",
                                  file.has_timeline ? "rank0.json" : "job.0.et"));
  return *named;
}

/// A rank that any file mentions is a rank of the job.
std::size_t least_world_size(const Job& job) {
  std::size_t highest = job.ranks.back();
  for (const auto& file : job.files) {
    for (const ProcessGroup& group : file->groups) {
      for (const std::size_t rank : group.ranks) highest = std::max(highest, rank);
      highest = std::max(highest, std::max<std::size_t>(group.size, 1) - 1);
    }
    for (const Call& call : file->calls)
      highest = std::max(highest, is_message(call.kind) ? call.peer.value_or(0) : 0);
    if (highest >= most_ranks) reject(file->file, "this names a rank beyond the limit of 1,048,576");
  }
  return highest + 1;
}

void find_world_size(Job& job) {
  job.least_world_size = least_world_size(job);
  for (const auto& file : job.files) {
    if (!file->world_size) continue;
    if (job.world_size && job.world_size != file->world_size)
      reject(file->file,
             fmt::format("mismatch between ranks: this file is of a job of {} ranks, and {} of one of "
                         "{}; give the files of one job",
                         *file->world_size, to_text(job[0].file), *job.world_size));
    job.world_size = file->world_size;
    if (*file->world_size < job.least_world_size)
      reject(file->file, fmt::format("this file gives a world_size of {}, but the job has a rank {}",
                                     *file->world_size, job.least_world_size - 1));
  }
  const bool is_told =
      job.files.size() > 1 || job[0].calls.empty() ||
      std::ranges::any_of(job[0].groups, [](const ProcessGroup& group) { return group.size > 0; });
  if (!job.world_size && is_told) job.world_size = job.least_world_size;
  if (job[0].world_size) job.least_world_size = *job[0].world_size;
}

}  // namespace

bool is_trace(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return is_trace_file(path);
  const fs::directory_iterator entries(path, ignored);
  return std::any_of(fs::begin(entries), fs::end(entries),
                     [](const auto& entry) { return is_trace_file(entry); });
}

std::vector<fs::path> files_of(const fs::path& path, const Location& named_at) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    open_file(path, named_at);
    return {path};
  }
  std::vector<fs::path> files;
  for (const fs::directory_entry& found : fs::directory_iterator(path, error)) {
    const fs::path& entry = found.path();
    // A rank that died leaves an empty file, which must not pass for a rank that was never recorded.
    if (is_trace_file(entry) || (plain_name(entry).extension() == ".json" && fs::is_empty(entry, error)))
      files.push_back(entry);
  }
  if (files.empty())
    reject(named_at,
           fmt::format("the folder '{}' holds no trace; expected a .json or .json.gz file of the PyTorch "
                       "profiler, or a Chakra .et file, for each rank",
                       path.string()));
  std::ranges::sort(files);
  return files;
}

std::string stamp_of(const fs::path& file) {
  std::error_code ignored;
  return fmt::format("{}@{}", fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

std::optional<std::size_t> Job::place_of(std::size_t rank) const {
  const auto found = std::ranges::lower_bound(ranks, rank);
  return found != ranks.end() && *found == rank ? std::optional<std::size_t>(found - ranks.begin())
                                                : std::nullopt;
}

Job load_job(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    if (is_chakra(file) != is_chakra(files.front()))
      reject(Location::of(file.string()),
             "Chakra's files and the profiler's cannot be replayed together; give one kind");
  }
  std::vector<std::shared_ptr<const RankTrace>> ranks;
  std::ranges::transform(files, std::back_inserter(ranks), load_rank);
  return job_of(ranks);
}

Job job_of(const std::vector<std::shared_ptr<const RankTrace>>& files) {
  std::map<std::size_t, std::shared_ptr<const RankTrace>> by_rank;
  for (const auto& file : files) {
    const auto [known, is_new] = by_rank.try_emplace(rank_of(*file, files.size() == 1), file);
    if (!is_new)
      reject(file->file,
             fmt::format("this file and {} are both of rank {}; keep one recording of each rank in a "
                         "folder, or list the files under 'files'",
                         to_text(known->second->file), known->first));
  }
  Job job;
  for (auto& [rank, file] : by_rank) {
    job.ranks.push_back(rank);
    job.files.push_back(std::move(file));
  }
  find_world_size(job);
  return job;
}

}  // namespace icsim::trace
