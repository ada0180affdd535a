#include <algorithm>

#include <fmt/core.h>

#include "icsim/core/text.hpp"
#include "icsim/core/values.hpp"
#include "icsim/workload/kinds.hpp"

namespace icsim {
namespace {

Transfer::Reads read_reads(const Node& map) {
  using Keys = Schema<Transfer::Reads>;
  static const Keys schema(
      "remote reads",
      {Keys::required({"size", "of each read", &Transfer::Reads::size, read_size}),
       {"window", "reads that may be outstanding", &Transfer::Reads::window, whole_number(1, 1 << 30)}});
  const Transfer::Reads reads = schema.read(map);
  if (reads.size == Bytes()) reject(map.location_of("size"), "size: a read takes 1 byte at least");
  return reads;
}

Task read_transfer(const Node& map, const Platform& platform) {
  using Keys = Schema<Transfer>;
  static const Keys schema(
      "a transfer",
      {Keys::required({"from", "the sending device"}),
       Keys::required({"to", "the receiving device"}),
       Keys::required({"size", "bytes of payload", &Transfer::size, read_size}),
       {"at", "when it starts"},
       {"rate", "the most that its sender offers", &Transfer::rate, read_rate},
       {"via", "devices that it must pass, in order"},
       {"reads", "makes the receiver ask for the data: {size, window}", &Transfer::reads, read_reads},
       {"follows", "whether it waits for the transfer before it"},
       {"repeats", "how many times it runs, one after another"}});
  Transfer transfer = schema.read(map, {.at = map.at});
  std::vector<const Node*> names{map.find("from")};
  if (const Node* via = map.find("via")) {
    for (const Node& name : via->items()) names.push_back(&name);
  }
  names.push_back(map.find("to"));
  for (const Node* name : names) {
    const DeviceId stop = platform.device_table().one(*name);
    if (std::ranges::find(transfer.stops, stop) != transfer.stops.end()) {
      reject(name->at, fmt::format("this transfer names '{}' twice; 'from', 'via' and 'to' must all differ",
                                   name->text));
    }
    transfer.stops.push_back(stop);
  }
  const Node* start = map.find("at");
  return {fmt::format("{} from {} to {}", to_text(transfer.size), names.front()->text, names.back()->text),
          transfer,
          {},
          start != nullptr ? read_time(*start) : Seconds()};
}

}  // namespace

std::vector<Program> read_transfers(const Node& map, const Platform& platform) {
  check_keys(map, "a transfers workload",
             {workload_kind_key, {"transfers", "a list of {from, to, size}", true}});
  const Node& list = *map.find("transfers");
  if (list.items().empty())
    reject(list.at, "the list is empty; add a transfer like {from: gpu0, to: gpu1, size: 1MB}");
  Program program;
  for (const Node& item : list.children) {
    Task task = read_transfer(item, platform);
    const Node* follows = item.find("follows");
    if (follows != nullptr && read_flag(*follows)) {
      if (program.tasks.empty())
        reject(follows->at, "the first transfer has none to follow; remove 'follows'");
      task.after = {program.tasks.size() - 1};
    }
    const Node* repeats = item.find("repeats");
    for (std::size_t left = repeats != nullptr ? read_whole_number(*repeats, 1, 1000) : 1; left > 0; --left) {
      std::get<Transfer>(task.work).is_listed = left == 1;
      program.tasks.push_back(task);
      task.after = {program.tasks.size() - 1};
    }
  }
  program.description =
      program.tasks.size() == 1 ? program.tasks.front().label : counted(program.tasks.size(), "transfer");
  return {program};
}

}  // namespace icsim
