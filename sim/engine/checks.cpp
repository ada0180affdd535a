#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "icsim/collective/family.hpp"
#include "icsim/core/text.hpp"
#include "icsim/engine/all_pairs.hpp"
#include "icsim/engine/engine.hpp"
#include "icsim/engine/roofline.hpp"
#include "icsim/platform/flow_control.hpp"
#include "icsim/software/gpu_catalogue.hpp"

namespace icsim {
namespace {

void check_pairs(const Platform& platform, const Collective& collective, const Conditions& conditions,
                 const Program& program) {
  const std::vector<DeviceId>& gpus = program.groups[collective.group];
  if (gpus.size() / collective.copies <= most_listed_ranks || !sends_between_all_pairs(collective)) return;
  std::string_view reason = why_pairs_are_listed(platform, program, collective, conditions.fidelity);
  if (reason.empty() && !has_few_senders({platform, gpus, conditions.events}, gpus.size()))
    reason = "faults or uneven wiring make its GPUs of over 256 kinds";
  if (!reason.empty()) check_listing(program, collective, reason);
}

void check_collective(const Platform& platform, const Collective& collective, const Conditions& conditions,
                      Program& program) {
  const Algorithm& algorithm = choose_algorithm(collective);
  for (std::string& warning : check_choices(collective, conditions.stack)) {
    if (std::ranges::find(program.warnings, warning) == program.warnings.end())
      program.warnings.push_back(std::move(warning));
  }
  if (algorithm.uses_switches && (conditions.path.threshold || !conditions.path.forced.empty())) {
    program.warnings.emplace_back("'path' has no effect on the streams that nvls sends through the switch");
  }
  check_pairs(platform, collective, conditions, program);
}

void warn_of_pauses(const Platform& platform, const Conditions& conditions, Program& program) {
  const auto warn_of_first = [&](const auto& is_amiss, const auto& describe) {
    const auto found = std::ranges::find_if(platform.channels(), is_amiss);
    if (found != platform.channels().end())
      program.warnings.push_back(platform.channel_name(found - platform.channels().begin()) +
                                 describe(*found));
  };
  warn_of_first(lacks_headroom, [](const Channel& channel) {
    return " loses packets if its receiver stops. " + describe_headroom(channel);
  });
  warn_of_first(
      [&](const Channel& channel) {
        return channel.pause && channel.pause->xoff + channel.pool < passing_through(platform, channel);
      },
      [&](const Channel& channel) {
        return fmt::format(
            " is paused even without congestion, because its xoff is below the {} that pass through its "
            "receiver at a time{}",
            to_text(passing_through(platform, channel)),
            conditions.fidelity != Fidelity::packet ? "; only packet fidelity shows those pauses" : "");
      });
}

void warn_of_limits(const Platform& platform, Program& program) {
  const std::size_t nodes = platform.nodes();
  std::ranges::copy(platform.notes(), std::back_inserter(program.notes));
  std::ranges::copy(platform.warnings(), std::back_inserter(program.warnings));
  if (const std::optional<ConnectionState>& state = platform.connections();
      state && state->miss_share(nodes) > 0)
    program.warnings.push_back(fmt::format(
        "the connection state of {} outgrows the NICs' cache, which holds that of {}: {} of messages miss it",
        counted(nodes, "node"), state->most_hosts(), percent(state->miss_share(nodes))));
  if (const std::optional<Power>& power = platform.power();
      power && power->budget && nodes > power->nodes_within(*power->budget))
    program.warnings.push_back(fmt::format("{} draw {}, over the budget of {}", counted(nodes, "node"),
                                           to_text(power->of(nodes)), to_text(*power->budget)));
}

void warn_of_old_figures(const Platform& platform, const Conditions& conditions, Program& program) {
  const Software& software = platform.software();
  if (!software.retired_keys.empty())
    program.warnings.push_back(fmt::format(
        "{}: {} no longer {}: collectives now run as paced streams; remove {}, or calibrate again",
        to_text(software.retired_at), join_some(software.retired_keys, software.retired_keys.size()),
        software.retired_keys.size() == 1 ? "acts" : "act",
        software.retired_keys.size() == 1 ? "it" : "them"));
  const auto communicates = [](const Task& task) { return std::holds_alternative<Collective>(task.work); };
  if (platform.is_calibrated() && !software.names_its_model && conditions.stack != Stack::ideal &&
      std::ranges::any_of(program.tasks, communicates))
    program.warnings.emplace_back(
        "this platform was calibrated for an earlier model of NCCL and needs calibrating again; until then "
        "its collectives may be off by a tenth or more");
}

/// Warns if a GPU's figures are borrowed from another product.
void warn_of_borrowed_figures(const Platform& platform, const Conditions& conditions, Program& program) {
  if (platform.gpus().empty() || platform.device(platform.gpus().front()).known_as.empty()) return;
  const Device& gpu = platform.device(platform.gpus().front());
  const auto has = [&]<class Work>(std::in_place_type_t<Work>, CalibrationRecord::Part part) {
    return !platform.calibration().parts.contains(part) &&
           std::ranges::any_of(program.tasks,
                               [](const Task& task) { return std::holds_alternative<Work>(task.work); });
  };
  const bool computes = has(std::in_place_type<Compute>, CalibrationRecord::Part::compute);
  if (computes && std::ranges::count(gpu.assumed, "flops_16bit") > 0 &&
      product_named(gpu.known_as) == nullptr) {
    program.warnings.push_back(fmt::format(
        "the GPU ({}) is unknown, and its memory and FLOP/s are another's; set them in the platform",
        gpu.known_as));
    return;
  }
  if (conditions.stack == Stack::ideal ||
      !(computes || has(std::in_place_type<Collective>, CalibrationRecord::Part::collectives)))
    return;
  if (const GpuProduct* product = product_named(gpu.known_as);
      product != nullptr && product->borrows_software())
    program.warnings.push_back(fmt::format(
        "the software's figures were not fitted to the {}, and are {}'s; calibrate before you rely on this",
        product->names.front(), name_of(platform.software().generation)));
}

}  // namespace

void check_program(const Platform& platform, const Conditions& conditions, Program& program) {
  warn_of_limits(platform, program);
  warn_of_pauses(platform, conditions, program);
  warn_of_old_figures(platform, conditions, program);
  warn_of_borrowed_figures(platform, conditions, program);
  if (platform.has_congestion_control() && conditions.fidelity != Fidelity::packet)
    program.warnings.emplace_back("'congestion_control' has no effect except at packet fidelity");
  const auto computes = [](const Task& task) { return std::holds_alternative<Compute>(task.work); };
  if (!conditions.events.gpus.empty() && std::ranges::none_of(program.tasks, computes)) {
    program.warnings.emplace_back(
        "a GPU's speed has no effect on a workload with no compute; to slow its links, name it under "
        "'device'");
  }
  // A step repeats a few kinds of task, so each kind is checked once.
  std::set<std::pair<GroupId, std::string_view>> checked;
  for (const Task& task : program.tasks) {
    const auto* collective = std::get_if<Collective>(&task.work);
    if (collective != nullptr && checked.emplace(collective->group, task.operation).second)
      check_collective(platform, *collective, conditions, program);
    const auto* compute = std::get_if<Compute>(&task.work);
    if (compute == nullptr || compute->time || !checked.emplace(compute->group, "").second) continue;
    for (const DeviceId gpu : program.groups[compute->group]) roofline({}, platform.device(gpu));
  }
}

}  // namespace icsim
