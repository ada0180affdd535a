#include <map>

#include "icsim/core/clock.hpp"
#include "icsim/program/recording.hpp"
#include "icsim/report/event_text.hpp"
#include "icsim/report/page_data.hpp"

namespace icsim {
namespace {

Json index_or_null(std::size_t index) { return index == no_index ? Json() : Json(index); }

/// This is a list in the page's data. It holds only the things that are referred to, each of them once.
template <class Key>
class Listed {
 public:
  template <class Make>
  std::size_t place_of(const Key& key, Make make) {
    const auto [place, is_new] = places_.try_emplace(key, places_.size());
    if (is_new) json.push_back(make());
    return place->second;
  }

  Json json = Json::array();

 private:
  std::map<Key, std::size_t> places_;
};

/// The writer uses arrays, with times in picoseconds, because keys and decimals would triple the size of the
/// page.
class TimelineWriter {
 public:
  TimelineWriter(const Platform& platform, const RunResult& run)
      : platform_(platform), run_(run), recording_(*run.recording) {}

  Json write() {
    Json json{{"links", Json::object()},
              {"link_classes", Json::array()},
              {"lanes", Json::array()},
              {"gpu_classes", Json::array()},
              {"stages", Json::array()},
              {"events", Json::array()},
              {"critical", spans_json(recording_.critical_path)},
              {"excerpt", run_.excerpt_name},
              {"excerpt_end_s", run_.excerpt_end}};
    for (const LinkTrack& track : recording_.links)
      json["links"].get_ref<Json::object_t&>().emplace_back(std::to_string(track.channel), link_json(track));
    for (const LinkClass& like : recording_.link_classes) json["link_classes"].push_back(class_json(like));
    for (const GpuTimeline& timelines : recording_.timelines)
      json["lanes"].push_back(Json::array({spans_json(timelines.main), spans_json(timelines.beside)}));
    for (const GpuClass& like : recording_.gpu_classes) json["gpu_classes"].push_back(class_json(like));
    for (const Stage& stage : recording_.stages)
      json["stages"].push_back(
          {{"name", stage.name}, {"gpus", stage.gpus}, {"is_pipelined", stage.is_pipelined}});
    for (const EventText& event : describe_events(platform_, run_))
      json["events"].push_back({{"at_s", event.at}, {"text", event.text}});
    json["shapes"] = std::move(shapes_.json);
    json["series"] = std::move(series_.json);
    json["tasks"] = std::move(tasks_.json);
    json["texts"] = std::move(texts_.json);
    json["roots"] = std::move(roots_.json);
    return json;
  }

 private:
  std::size_t text(std::string_view words) {
    return texts_.place_of(words, [&] { return Json(words); });
  }

  Json task(TaskId id) {
    if (id == no_index) return {};
    return tasks_.place_of(id, [&] {
      const TaskNote& note = recording_.tasks[id];
      Json row{text(run_.task_labels[id]), text(run_.operations[note.operation]),
               static_cast<int>(note.direction), note.repeats, to_picoseconds(note.exposed)};
      if (note.wait_of_slowest) row.push_back(to_picoseconds(*note.wait_of_slowest));
      return row;
    });
  }

  Json spans_json(const std::vector<Span>& spans) {
    Json rows = Json::array();
    for (const Span& span : spans) {
      Json parts = Json::array();
      for (const Seconds part : span.split.parts) parts.push_back(to_picoseconds(part));
      const Picoseconds start = to_picoseconds(span.start);
      Json& row = rows.emplace_back(
          Json{start, to_picoseconds(span.end) - start, parts, task(span.task), span.merged});
      if (span.in_flight == Bytes() && span.stall_root == no_index) continue;
      row.insert(row.end(), {span.in_flight, span.buffered});
      for (const auto& [root, time] : span.causes()) row.insert(row.end(), {root, to_picoseconds(time)});
    }
    return rows;
  }

  Json series_json(const Occurrences& series) {
    Json rows = Json::array();
    for (const Occurrence& each : series) {
      Json& row = rows.emplace_back(Json{to_picoseconds(each.start), task(each.task)});
      if (each.starts() > 1)
        row.insert(row.end(), {each.count, to_picoseconds(each.period), each.rounds,
                               to_picoseconds(each.round), each.is_merged ? 1 : 0});
    }
    return rows;
  }

  Json link_json(const LinkTrack& track) {
    const Channel& channel = platform_.channel(track.channel);
    Json layers = Json::array();
    for (const TrackLayer& layer : track.layers) {
      Json& row = layers.emplace_back(
          Json{shapes_.place_of(layer.shape, [&] { return spans_json(recording_.shapes[layer.shape]); }),
               series_.place_of(layer.series, [&] { return series_json(recording_.series[layer.series]); })});
      for (const ChannelId root : layer.roots)
        row.push_back(roots_.place_of(root, [&] { return Json{root, platform_.channel_name(root)}; }));
    }
    return {{"name", platform_.channel_name(track.channel)},
            {"bdp_bytes", channel.bdp()},
            {"buffer_bytes", or_null(channel.buffer)},
            {"layers", layers}};
  }

  static Json class_json(const LinkClass& like) {
    return {{"role", link_role_names.at(static_cast<std::size_t>(like.role))},
            {"stage", index_or_null(like.stage)},
            {"count", like.count},
            {"members", like.members}};
  }

  Json class_json(const GpuClass& like) const {
    Json members = Json::array();
    for (const auto& [device, timelines] : like.members)
      members.push_back(Json::array({platform_.device(device).name, timelines}));
    return {{"stage", index_or_null(like.stage)}, {"count", like.count}, {"members", members}};
  }

  const Platform& platform_;
  const RunResult& run_;
  const Recording& recording_;
  Listed<std::size_t> shapes_;
  Listed<std::size_t> series_;
  Listed<TaskId> tasks_;
  Listed<std::string_view> texts_;
  Listed<ChannelId> roots_;
};

}  // namespace

Json timeline_json(const Platform& platform, const RunResult& run) {
  return TimelineWriter(platform, run).write();
}

}  // namespace icsim
