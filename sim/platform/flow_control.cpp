#include "icsim/platform/flow_control.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"

namespace icsim {
namespace {

BufferSpec read_level(const Node& node) {
  BufferSpec level = read_buffer(node);
  if (level.kind == BufferSpec::Kind::unbounded)
    reject(node.at, fmt::format("{}: give a size like 100KB or 1xBDP", node.key));
  return level;
}

Bytes at_most_the_limit(double bytes) { return Bytes(std::llround(std::min(bytes, max_size.real()))); }

Seconds read_period(const Node& node) {
  const Seconds time = read_time(node);
  if (time < Seconds(1e-7)) reject(node.at, fmt::format("{}: give 100 ns or more", node.key));
  return time;
}

}  // namespace

PauseSpec read_pause_spec(const Node& map) {
  static const Schema<PauseSpec> schema(
      "priority flow control",
      {{"xoff",
        "the level above which the receiver pauses the sender; the buffer less its headroom unless given",
        &PauseSpec::xoff, read_level},
       {"xon", "the level at which it resumes the sender; two packets below xoff unless given",
        &PauseSpec::xon, read_level},
       {"response", "the bytes that the sender may still start after a pause has reached it",
        &PauseSpec::response, read_size}});
  return schema.read(map);
}

void refuse_other_flow_control(const Node& map, const LinkSpec& spec) {
  const Node* kind = map.find("flow_control");
  for (const std::string_view key : {"pfc", "credit_unit", "credit_delay", "credit_batch"}) {
    const Node* value = map.find(key);
    if (value != nullptr && (key == "pfc") != spec.has_pfc &&
        (kind == nullptr || top_layer(*value) >= kind->layer))
      reject(value->key_at, fmt::format("'{}' has no effect unless 'flow_control' is {}; remove one of them",
                                        key, spec.has_pfc ? "credit" : "pfc"));
  }
}

Bytes headroom_needed(const LinkSpec& spec) {
  return at_most_the_limit(2 * spec.latency.value() * spec.bandwidth.value()) + spec.pfc.response +
         spec.format.full_packet() * 2;
}

bool lacks_headroom(const Channel& channel) {
  return channel.pause && channel.buffer &&
         channel.own_buffer() < channel.pause->xoff + headroom_needed(*channel.spec);
}

std::string describe_headroom(const Channel& channel) {
  const Bytes xoff = channel.pause.value_or(PauseLevels()).xoff;
  const Bytes buffer = channel.own_buffer().value_or(max_size);
  const Bytes needed = headroom_needed(*channel.spec);
  return fmt::format(
      "It has {} B of headroom above its xoff of {} B, and needs {} B; raise its 'buffer' to {} B{}",
      with_commas((buffer - xoff).value()), with_commas(xoff.value()), with_commas(needed.value()),
      with_commas((xoff + needed).value()), buffer > needed ? ", or lower 'xoff'" : "");
}

Bytes passing_through(const Platform& platform, const Channel& channel) {
  return channel.spec->bandwidth * platform.device(channel.to).latency;
}

bool may_run_dry(const Channel& channel) {
  return channel.pause && channel.pause->xon + channel.pool < channel.bdp();
}

std::optional<Bytes> size_of(const BufferSpec& given, const Channel& channel, Bytes usual) {
  if (given.kind == BufferSpec::Kind::unbounded) return std::nullopt;
  const double bytes = given.kind == BufferSpec::Kind::bytes ? given.size.real()
                       : given.kind == BufferSpec::Kind::times_bdp
                           ? std::round(channel.bdp().real() * given.bdp_multiple)
                           : usual.real();
  return at_most_the_limit(bytes * channel.spec->buffer_scale);
}

void size_pause_buffer(const BufferSpec& given, Bytes covering, const Platform& platform, Channel& channel) {
  const PauseSpec& pfc = channel.spec->pfc;
  const Device& receiver = platform.device(channel.to);
  const Bytes packet = channel.spec->format.full_packet();
  const Bytes headroom = headroom_needed(*channel.spec);
  const auto is_given = [](const BufferSpec& size) { return size.kind != BufferSpec::Kind::covers_bdp; };
  channel.buffer = size_of(given, channel, {});
  if (!channel.buffer && !is_given(pfc.xoff)) return;
  // Beside a pool, an input keeps nothing of its own but the headroom.
  const bool has_pool = receiver.buffer_pool > Bytes();
  Bytes xoff = size_of(pfc.xoff, channel, has_pool ? Bytes() : covering + packet * 2).value_or(Bytes());
  if (!is_given(given)) {
    channel.buffer = xoff + headroom;
  } else if (!is_given(pfc.xoff)) {
    // Data that only passes through must not pause its sender, even if that leaves too little headroom.
    const Bytes passing = passing_through(platform, channel) + packet * 2;
    const Bytes buffer = channel.buffer.value_or(max_size);
    xoff = std::max(buffer - headroom, has_pool ? Bytes() : std::min(passing, buffer));
  }
  const Bytes xon = is_given(pfc.xon) ? size_of(pfc.xon, channel, {}).value_or(xoff) : xoff - packet * 2;
  const std::string link = fmt::format("{} -> {}", platform.device(channel.from).name, receiver.name);
  if (xoff > channel.buffer.value_or(max_size))
    reject(pfc.xoff.at,
           fmt::format("xoff: {} is more than the buffer of {} on {}; lower it, or raise 'buffer'",
                       to_text(xoff), to_text(channel.buffer.value_or(max_size)), link));
  if (xon > xoff)
    reject(pfc.xon.at,
           fmt::format("xon: {} is above the xoff of {} on {}; a sender resumes at a lower level than "
                       "it pauses",
                       to_text(xon), to_text(xoff), link));
  channel.pause = {xoff, xon};
}

DcqcnSpec read_dcqcn(const Node* map, Rate line_rate) {
  using Spec = DcqcnSpec;
  static const Schema<Spec> schema(
      "DCQCN",
      {{"k_min", "the queue at which a switch begins to mark packets", &Spec::k_min, read_size},
       {"k_max", "the queue above which it marks all", &Spec::k_max, read_size},
       {"p_max", "the share of packets that it marks at k_max", &Spec::p_max, read_share},
       {"g", "the weight of the newest notification in a sender's estimate of congestion", &Spec::g,
        read_share},
       {"notification_period", "the least time between a receiver's notifications",
        &Spec::notification_period, read_period},
       {"alpha_period", "how often the estimate decays", &Spec::alpha_period, read_period},
       {"increase_period", "how often a sender raises its rate", &Spec::increase_period, read_period},
       {"byte_counter", "it also raises its rate after so many bytes", &Spec::byte_counter, read_size},
       {"fast_recovery", "so many rises only return towards the rate before the cut", &Spec::fast_recovery,
        whole_number(0, 1000)},
       {"additive_increase", "what each later rise adds to the target", &Spec::additive_increase, read_rate},
       {"hyper_increase", "what it adds once both the timer and the byte counter are past fast recovery",
        &Spec::hyper_increase, read_rate}});
  // The paper's figures are for 40 Gb/s. A faster link gets queues and steps in proportion.
  const double factor = line_rate / Rate(5e9);
  Spec spec;
  for (Bytes* size : {&spec.k_min, &spec.k_max, &spec.byte_counter})
    *size = at_most_the_limit(size->real() * factor);
  for (Rate* step : {&spec.additive_increase, &spec.hyper_increase}) *step = *step * factor;
  if (map == nullptr) return spec;
  spec = schema.read(*map, spec);
  if (spec.k_min > spec.k_max)
    reject(map->at, fmt::format("k_min ({}) is above k_max ({}); give both", to_text(spec.k_min),
                                to_text(spec.k_max)));
  return spec;
}

}  // namespace icsim
