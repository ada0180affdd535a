#include "icsim/study/trial_runner.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/values.hpp"

namespace icsim {

Node TrialRunner::resolve(const Changes& changes) const {
  Changes all = common_;
  all.insert(all.end(), changes.begin(), changes.end());
  return file_.resolved_with(all);
}

std::vector<Trial> TrialRunner::run(std::string_view stage, const std::vector<Changes>& variants) {
  std::vector<Trial> trials(variants.size());
  std::vector<std::size_t> to_run;
  // The jobs are kept and not resolved again, so that a file that is edited meanwhile cannot put a result
  // under another job's key.
  std::vector<std::string> jobs;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    try {
      const Job job{resolve(variants[i]), setup_.exact};
      trials[i].platform = read_scenario(job.scenario).platform;
      if (const std::optional<std::string> saved =
              setup_.store ? setup_.store->load(job.key()) : std::nullopt) {
        trials[i].run = decode_result(*saved);
        ++runs_reused_;
      } else {
        to_run.push_back(i);
        jobs.push_back(encode(job));
      }
    } catch (const Error& error) {
      trials[i] = {error.status(), error.what()};
    }
  }
  if (to_run.empty()) return trials;

  std::size_t done = variants.size() - to_run.size();
  setup_.on_progress(stage, done, variants.size());
  setup_.executor({to_run.size(), [&](std::size_t i) { return decode_job(jobs[i]); },
                   [&](std::size_t i, JobOutcome outcome) {
                     Trial& trial = trials[to_run[i]];
                     if (outcome.status == ExitStatus::done) {
                       trial.run = decode_result(outcome.output);
                     } else {
                       trial = {outcome.status, std::move(outcome.output)};
                     }
                     setup_.on_progress(stage, ++done, variants.size());
                   }});
  return trials;
}

Override TrialRunner::rescale(const Changes& variant, const std::vector<std::string>& path,
                              double factor) const {
  const Node scenario = resolve(variant);
  const Node* given = scenario.find("platform")->find("scale");
  for (const std::string& step : path) given = given != nullptr ? given->find(step) : nullptr;
  // The change is a map and not a dotted key, because the name of a link type may hold a dot.
  Node value{.kind = Node::Kind::scalar,
             .text = fmt::format("{}", factor * (given != nullptr ? read_positive_number(*given) : 1))};
  for (std::size_t depth = path.size(); depth > 0; --depth) {
    value.key = path[depth - 1];
    value = {.kind = Node::Kind::map, .children = {value}};
  }
  return {"platform.scale", value};
}

Changes with(Changes changes, Override change) {
  if (change.value.is_scalar())
    std::erase_if(changes, [&](const Override& other) { return other.key == change.key; });
  changes.push_back(std::move(change));
  return changes;
}

Override change_to(const std::string& key, const std::string& value) {
  return {key, {.kind = Node::Kind::scalar, .text = value}};
}

}  // namespace icsim
