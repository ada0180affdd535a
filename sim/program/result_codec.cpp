#include <sstream>
#include <type_traits>

#include <cereal/archives/binary.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "icsim/program/recording.hpp"
#include "icsim/program/result.hpp"

namespace icsim {

template <class T, class... Choices>
concept OneOf = (std::is_same_v<T, Choices> || ...);

template <class Archive,
          OneOf<Seconds, Bytes, Rate, TimeSplit, ChannelTime, StallCause, TaskStall, Stall, Occurrence,
                GpuClass::Member, TaskNote, LinkEvent, GpuEvent, Breakdown, Spread, ServingResult::Times,
                ServingResult::Step, SteadyLoad, ServingResult::KvTransfers, ServingResult::LoadSample,
                RewiringResult, MemoryUse, StepFacts, Limit, EngineCounts, Kernel, CollectiveCosts::Item,
                Chain::Kind, Chain::Edge, RouteTimes, RankTimes, ReplayResult::Rank>
              Plain>
void serialize(Archive& archive, Plain& plain) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  archive(cereal::binary_data(&plain, sizeof plain));
}

// Structured bindings stop the build when a struct gains a member that is not listed here.

template <class Archive>
void serialize(Archive& archive, Span& span) {
  auto& [start, end, split, task, stall_root, in_flight, buffered, merged, other_roots] = span;
  archive(start, end, split, task, stall_root, in_flight, buffered, merged, other_roots);
}

template <class Archive>
void serialize(Archive& archive, TrackLayer& layer) {
  auto& [shape, series, roots] = layer;
  archive(shape, series, roots);
}

template <class Archive>
void serialize(Archive& archive, LinkTrack& track) {
  auto& [channel, layers] = track;
  archive(channel, layers);
}

template <class Archive>
void serialize(Archive& archive, LinkClass& like) {
  auto& [role, stage, count, members] = like;
  archive(role, stage, count, members);
}

template <class Archive>
void serialize(Archive& archive, GpuTimeline& timelines) {
  auto& [main, beside] = timelines;
  archive(main, beside);
}

template <class Archive>
void serialize(Archive& archive, GpuClass& like) {
  auto& [stage, count, members] = like;
  archive(stage, count, members);
}

template <class Archive>
void serialize(Archive& archive, Stage& stage) {
  auto& [name, gpus, is_pipelined] = stage;
  archive(name, gpus, is_pipelined);
}

template <class Archive>
void serialize(Archive& archive, Recording& recording) {
  auto& [shapes, series, links, link_classes, roles, timelines, gpu_classes, stages, tasks, critical_path,
         link_events, gpu_events] = recording;
  archive(shapes, series, links, link_classes, roles, timelines, gpu_classes, stages, tasks, critical_path,
          link_events, gpu_events);
}

template <class Archive>
void serialize(Archive& archive, ChannelUse& use) {
  auto& [channel, payload, busy, stalled, peak_buffered, peak_in_flight, causes, spans, task_stalls] = use;
  archive(channel, payload, busy, stalled, peak_buffered, peak_in_flight, causes, spans, task_stalls);
}

template <class Archive>
void serialize(Archive& archive, GpuTrack& track) {
  auto& [device, spans] = track;
  archive(device, spans);
}

template <class Archive>
void serialize(Archive& archive, CollectiveResult& result) {
  auto& [op, ranks, size, algorithm, algbw, busbw, channels, protocol, bill] = result;
  archive(op, ranks, size, algorithm, algbw, busbw, channels, protocol, bill);
}

template <class Archive>
void serialize(Archive& archive, CriticalOperation& operation) {
  auto& [name, count, time] = operation;
  archive(name, count, time);
}

template <class Archive>
void serialize(Archive& archive, StepResult& step) {
  archive(static_cast<Breakdown&>(step), step.memory, step.stage_memory, step.facts, step.textbook,
          step.hidden_communication, step.critical);
}

template <class Archive>
void serialize(Archive& archive, ServingResult::Delay& delay) {
  auto& [victim, cause, lost] = delay;
  archive(victim, cause, lost);
}

template <class Archive>
void serialize(Archive& archive, ServingResult& result) {
  auto& [instances, gpus, requests, on_time, unfinished, restarts, kept_waiting, meets_deadline,
         first_arrival, last_finish, tokens, on_time_tokens, mean_batch, first_token, per_token, total,
         memory, times, steps, preemptions, prefill_instances, prefill_busy, late_first_tokens, arrivals,
         steady, kv_transfers, delays, load, tried] = result;
  archive(instances, gpus, requests, on_time, unfinished, restarts, kept_waiting, meets_deadline,
          first_arrival, last_finish, tokens, on_time_tokens, mean_batch, first_token, per_token, total,
          memory, times, steps, preemptions, prefill_instances, prefill_busy, late_first_tokens, arrivals,
          steady, kv_transfers, delays, load, tried);
}

template <class Archive>
void serialize(Archive& archive, CollectiveCosts& bill) {
  auto& [kernel, items, chains, hindered] = bill;
  archive(kernel, items, chains, hindered);
}

template <class Archive>
void serialize(Archive& archive, ChainSummary& summary) {
  auto& [chain, routes, repeats] = summary;
  auto& [kinds, streams, copies] = chain;
  archive(kinds, streams, copies, routes, repeats);
}

template <class Archive>
void serialize(Archive& archive, Chain::Stream& stream) {
  auto& [kind, follows] = stream;
  archive(kind, follows);
}

template <class Archive>
void serialize(Archive& archive, Victim& result) {
  auto& [task, root, lost] = result;
  archive(task, root, lost);
}

template <class Archive>
void serialize(Archive& archive, ReplayAccount& account) {
  archive(account.ranks);
}

template <class Archive>
void serialize(Archive& archive, ReplayResult& result) {
  auto& [world_size, ranks, is_sampled, recorded_time, recorded, replayed] = result;
  archive(world_size, ranks, is_sampled, recorded_time, recorded, replayed);
}

template <class Archive>
void serialize(Archive& archive, PartResult& result) {
  auto& [name, finish, start, serving, replay] = result;
  archive(name, finish, start, serving, replay);
}

template <class Archive>
void serialize(Archive& archive, PathResult& result) {
  auto& [from, to, fast, slow, crossover_bytes, slow_was_taken] = result;
  archive(from, to, fast, slow, crossover_bytes, slow_was_taken);
}

template <class Archive>
void serialize(Archive& archive, TransferResult& result) {
  auto& [finish, path] = result;
  archive(finish, path);
}

template <class Archive>
void serialize(Archive& archive, Relief& relief) {
  auto& [limit, change, set, saving, most, is_measured] = relief;
  archive(limit, change, set, saving, most, is_measured);
}

template <class Archive>
void serialize(Archive& archive, RunResult& result) {
  auto& [description, fidelity, stack, launch, time, textbook, split, limit, collective, step, transfers,
         parts, victims, path, channels, engine, warnings, gpus, task_labels, tracks_left_out, excerpt_name,
         excerpt_end, serving, rewiring, approximate, reliefs, operations, stalls, recording, notes, replay] =
      result;
  archive(description, fidelity, stack, launch, time, textbook, split, limit, collective, step, transfers,
          parts, victims, path, channels, engine, warnings, gpus, task_labels, tracks_left_out, excerpt_name,
          excerpt_end, serving, rewiring, approximate, reliefs, operations, stalls, recording, notes, replay);
}

std::string encode(const RunResult& result) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(result);
  return std::move(bytes).str();
}

RunResult decode_result(const std::string& bytes) {
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive archive(stream);
  RunResult result;
  archive(result);
  return result;
}

}  // namespace icsim
