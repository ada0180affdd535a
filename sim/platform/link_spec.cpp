#include "icsim/platform/link_spec.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "icsim/core/schema.hpp"
#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/platform/flow_control.hpp"

namespace icsim {
namespace {

/// Reads a line code like "128b/130b", or a fraction, and gives the share of the line's bits that are data.
double read_encoding(const Node& node) {
  if (node.scalar() == "none") return 1;
  const std::vector<std::string> parts = split(lower_case(node.text), '/');
  double ratio = 0;
  if (const auto data = split_number(parts.front()); data && (data->unit.empty() || data->unit == "b")) {
    const auto coded = split_number(parts.back());
    if (parts.size() == 1) ratio = data->number;
    if (parts.size() == 2 && coded && coded->unit == data->unit && coded->number > 0)
      ratio = data->number / coded->number;
  }
  if (ratio < 0.01 || ratio > 1) {
    reject(node.at,
           fmt::format("encoding: '{}' is not a line code; write data bits over coded bits, like 128b/130b",
                       node.text));
  }
  return ratio;
}

Bytes read_packet_part(const Node& node, Bytes least) {
  const Bytes size = read_size(node);
  if (size < least || size > Bytes(1 << 28)) {
    reject(node.at,
           fmt::format("{}: '{}' is out of range; give {} to 256 MiB", node.key, node.text, to_text(least)));
  }
  return size;
}

/// Reads a cable's length, and gives its delay. A signal crosses 198 m of fibre in a microsecond, and copper
/// is within a tenth of that.
Seconds read_cable_delay(const Node& node) {
  constexpr double metres_a_second = 198e6;
  constexpr double most_metres = 1e8;
  static const std::map<std::string, double> units{{"mm", 1e-3}, {"cm", 0.01}, {"m", 1}, {"km", 1000}};
  const std::optional<NumberAndUnit> parts = split_number(node.scalar());
  const auto unit = parts ? units.find(lower_case(parts->unit)) : units.end();
  if (!parts || unit == units.end() || !(parts->number >= 0 && parts->number * unit->second <= most_metres))
    reject(node.at, fmt::format("length: '{}' is not a length up to 100,000 km; write it like 20m or 80km",
                                printable(node.text)));
  return Seconds(parts->number * unit->second / metres_a_second);
}

/// Picks the key that gives the link's rate. If several do, the one from the latest layer wins.
const Node& choose_rate_key(const Node& map, std::string_view noun) {
  const Node* chosen = nullptr;
  const Node* rival = nullptr;
  for (const Node& entry : map.children) {
    if (entry.key != "bandwidth" && entry.key != "lane_rate" && entry.key != "symbol_rate") continue;
    if (chosen == nullptr || entry.layer > chosen->layer) {
      chosen = &entry;
      rival = nullptr;
    } else if (entry.layer == chosen->layer) {
      rival = &entry;
    }
  }
  if (chosen == nullptr) {
    reject(
        map.at,
        fmt::format("{} needs a rate: give 'bandwidth', or 'lanes' with 'lane_rate' or 'symbol_rate'", noun));
  }
  if (rival != nullptr) {
    reject(rival->key_at, fmt::format("'{}' and '{}' both give the rate; keep one", chosen->key, rival->key));
  }
  return *chosen;
}

void derive_rates(const Node& map, std::string_view noun, LinkSpec& spec) {
  const Node& rate = choose_rate_key(map, noun);
  const auto refuse = [&](std::string_view key) {
    if (const Node* unused = map.find(key); unused != nullptr && unused->layer >= rate.layer) {
      reject(unused->key_at,
             fmt::format("'{}' has no effect beside '{}'; remove one of them", key, rate.key));
    }
  };
  if (rate.key != "symbol_rate") refuse("bits_per_symbol");
  if (rate.key == "bandwidth") {
    refuse("lanes");
    refuse("encoding");
    spec.raw_rate = spec.bandwidth = read_rate(rate);
    return;
  }
  const Node* bits = map.find("bits_per_symbol");
  const Node* encoding = map.find("encoding");
  const Rate lane =
      rate.key == "lane_rate"
          ? read_rate(rate)
          : Rate(read_symbol_rate(rate) * (bits != nullptr ? read_positive_number(*bits) : 1) / 8);
  spec.raw_rate =
      lane * read_whole_number(require_key(map, noun, {"lanes", "lanes in one direction"}), 1, 4096);
  spec.bandwidth = spec.raw_rate * (encoding != nullptr ? read_encoding(*encoding) : 1);
  if (spec.bandwidth < Rate(1e3))
    reject(rate.at, "the link's rate comes to less than 1 KB/s; check the units");
}

const Schema<LinkSpec>& link_schema() {
  static const Schema<LinkSpec> schema(
      "a link type",
      {{"bandwidth", "one link, one direction, after line coding"},
       {"lanes", "lanes in one direction"},
       {"lane_rate", "bit rate of one lane"},
       {"symbol_rate", "symbols a second on one lane"},
       {"bits_per_symbol", "1 for NRZ, 2 for PAM4"},
       {"encoding", "the line code, like 128b/130b"},
       {"latency", "one way; a credit takes as long to come back", &LinkSpec::latency, read_time},
       {"payload", "most data bytes in a packet",
        [](const Node& node, LinkSpec& spec) { spec.format.payload = read_packet_part(node, Bytes(1)); }},
       {"header", "wire bytes added to each packet",
        [](const Node& node, LinkSpec& spec) { spec.format.header = read_packet_part(node, Bytes(0)); }},
       {"flit", "a packet's data is padded to a multiple of this",
        [](const Node& node, LinkSpec& spec) { spec.format.flit = read_packet_part(node, Bytes(1)); }},
       {"buffer", "receive buffer of each sub-link and virtual channel", &LinkSpec::buffer, read_buffer},
       {"virtual_channels", "independent buffers on each sub-link", &LinkSpec::virtual_channels,
        whole_number(1, 16)},
       {"credit_unit", "a packet takes whole credits of this size", &LinkSpec::credit_unit, read_credit_unit},
       {"credit_delay", "how long the receiver holds a credit before it returns it", &LinkSpec::credit_delay,
        read_time},
       {"credit_batch", "the receiver returns credit once it has this much of it", &LinkSpec::credit_batch,
        read_credit_unit},
       {"flow_control", "credit or pfc",
        [](const Node& node, LinkSpec& spec) {
          spec.has_pfc = read_choice(node, std::array<std::string_view, 2>{"credit", "pfc"}) == 1;
        }},
       {"pfc", "the levels that pause and resume the sender, and its response", &LinkSpec::pfc,
        read_pause_spec},
       {"length", "of the cable, like 20m; it adds 5.05 ns a metre to the latency",
        [](const Node& node, LinkSpec& spec) { spec.latency += read_cable_delay(node); }},
       {"duplex_bandwidth", "one link, both directions together", &LinkSpec::duplex_bandwidth, read_rate},
       {"software_overhead", "what software adds to each round of a collective", &LinkSpec::software_overhead,
        read_time},
       {"load_overhead",
        "what the two ends add to a load's round trip; twice software_overhead unless given, and with "
        "`alpha` what makes that round trip α",
        [](const Node& node, LinkSpec& spec) {
          spec.load_takes_alpha = node.is_scalar() && node.text == "alpha";
          if (!spec.load_takes_alpha) spec.load_overhead = read_time(node);
        }},
       {"load_efficiency", "share of their packets' rate that reads reach",
        [](const Node& node, LinkSpec& spec) {
          spec.load_efficiency = read_share(node);
          if (spec.load_efficiency < 0.001) reject(node.at, "load_efficiency: give a share above 0.001");
        }},
       {"assumed", "the keys whose values are guesses"}});
  return schema;
}

}  // namespace

Bytes PacketFormat::message_on_wire(Bytes size) const {
  const std::int64_t full_packets = whole_pieces(size, payload);
  const Bytes rest = size - payload * full_packets;
  if (full_packet().real() * static_cast<double>(full_packets) > max_size.real() * 1000) {
    throw Error(ExitStatus::bad_input,
                "a message with its headers is over the limit of 1000 PiB; check 'payload' and 'header'");
  }
  return full_packet() * full_packets + (rest > Bytes() ? packet_on_wire(rest) : Bytes());
}

LinkSpec read_link_spec(const Node& map, const std::string& type, std::string_view noun,
                        std::span<const KeyInfo> other_keys) {
  std::vector<Schema<LinkSpec>::Key> others;
  for (const KeyInfo& key : other_keys) others.emplace_back(key.name, key.help);
  LinkSpec spec = link_schema().with(noun, others).read(map, {.type = type});
  derive_rates(map, noun, spec);
  refuse_other_flow_control(map, spec);
  spec.assumed = read_assumed(map);
  return spec;
}

Bytes read_credit_unit(const Node& node) { return read_packet_part(node, Bytes(1)); }

BufferSpec read_buffer(const Node& node) {
  const std::string text = lower_case(node.scalar());
  if (text == "unbounded") return {.kind = BufferSpec::Kind::unbounded, .at = node.at};
  std::optional<NumberAndUnit> parts = split_number(text);
  if (!parts) {
    reject(node.at, fmt::format("{}: '{}' is not a size; write it like 16KiB, 0.5xBDP or unbounded", node.key,
                                node.text));
  }
  std::erase(parts->unit, ' ');
  if (parts->unit != "xbdp" && parts->unit != "×bdp") {
    return {.kind = BufferSpec::Kind::bytes, .size = read_size(node), .at = node.at};
  }
  if (parts->number <= 0 || parts->number > 1e6) {
    reject(node.at,
           fmt::format("buffer: '{}' is out of range; give a multiple above 0, up to a million", node.text));
  }
  return {.kind = BufferSpec::Kind::times_bdp, .bdp_multiple = parts->number, .at = node.at};
}

std::vector<std::string> read_assumed(const Node& map) {
  const Node* list = map.find("assumed");
  if (list == nullptr) return {};
  std::vector<std::string> assumed;
  for (const Node& name : list->items()) {
    const Node* value = map.find(name.scalar());
    if (value == nullptr) {
      std::vector<std::string> keys;
      for (const Node& entry : map.children) keys.push_back(entry.key);
      reject(name.at, fmt::format("'{}' is marked as assumed but has no value here; {}", name.text,
                                  suggest(name.text, keys)));
    }
    if (value->layer <= list->layer) assumed.push_back(name.text);
  }
  return assumed;
}

}  // namespace icsim
