// This header is internal: it may change in any release.
#pragma once

#include <filesystem>

#include "icsim/trace/rank_trace.hpp"

namespace icsim::trace {

/// Says whether a path is a trace or a folder of traces, and not a scenario or the log of a test.
bool is_trace(const std::filesystem::path& path);
/// Gives the traces in a folder in the order of their names, or else the file itself.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& path, const Location& named_at);
/// Gives a text that changes whenever the file does.
std::string stamp_of(const std::filesystem::path& file);

/// A job is the files of some or all of its ranks. A rank's *place* is its position among those.
struct Job {
  /// These are in the order of their ranks.
  std::vector<std::shared_ptr<const RankTrace>> files;
  std::vector<std::size_t> ranks;
  /// This is the number of the job's ranks, if the files tell.
  std::optional<std::size_t> world_size;
  /// The job has at least this many ranks.
  std::size_t least_world_size = 1;

  const RankTrace& operator[](std::size_t place) const { return *files[place]; }
  /// Gives the place of a rank, if it has a file.
  std::optional<std::size_t> place_of(std::size_t rank) const;
};

/// Loads a job's files. A process reads each file only once, so the runs of a study, which it forks, share
/// that work.
Job load_job(const std::vector<std::filesystem::path>& files);
/// Builds a job from files that have been read, and works out which rank each belongs to.
Job job_of(const std::vector<std::shared_ptr<const RankTrace>>& files);

}  // namespace icsim::trace
