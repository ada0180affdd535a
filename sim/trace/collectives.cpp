#include <algorithm>

#include "icsim/trace/exchange_sizes.hpp"
#include "icsim/trace/matching.hpp"

namespace icsim::trace {
namespace {

std::size_t position_in(const ProcessGroup& group, std::size_t rank) {
  return static_cast<std::size_t>(std::ranges::find(group.ranks, rank) - group.ranks.begin());
}

Bytes largest_size(const Meeting& meeting) {
  Bytes size;
  for (const Party& party : meeting.parties) size = std::max(size, party.call->size.value_or(Bytes()));
  return size;
}

/// Gives an all-to-all in which each rank sends `size_of(from, to)` to each other.
Collective exchange(std::size_t ranks, const auto& size_of) {
  Collective collective{.op = Op::all_to_all};
  std::vector<Bytes> totals;
  Bytes total;
  for (std::size_t from = 0; from < ranks; ++from) {
    const Bytes before = total;
    for (std::size_t to = 0; to < ranks; ++to) totals.push_back(total += size_of(from, to));
    collective.size = std::max(collective.size, total - before);
  }
  collective.matrix_totals = std::make_shared<const std::vector<Bytes>>(std::move(totals));
  return collective;
}

/// A rank without a file is taken to send the mean of what the others send.
Collective all_to_all_of(const Meeting& meeting, const ProcessGroup& group, const Job& job) {
  const std::size_t ranks = group.ranks.size();
  const Bytes largest = largest_size(meeting);
  if (ranks > most_uneven_ranks || is_even(meeting)) return {.op = Op::all_to_all, .size = largest};
  std::vector<const Call*> calls(ranks);
  for (const Party& party : meeting.parties) calls[position_in(group, job.ranks[party.place])] = party.call;
  const std::vector<std::vector<double>> sizes = complete_sizes(calls, largest);
  return exchange(ranks,
                  [&](std::size_t from, std::size_t to) { return Bytes(std::llround(sizes[from][to])); });
}

Collective by_kind(const Meeting& meeting, const ProcessGroup& group, const Job& job) {
  const std::size_t ranks = group.ranks.size();
  const std::size_t root = root_of(meeting, group);
  const Bytes size = largest_size(meeting);
  switch (meeting.kind) {
    case CallKind::all_gather:
      // nccl-tests gives the size of what is gathered.
      return {.op = Op::all_gather, .size = std::min(size, max_size / ranks) * ranks};
    case CallKind::all_to_all:
      return all_to_all_of(meeting, group, job);
    case CallKind::barrier:
      // PyTorch's barrier is an all-reduce of one number.
      return {.op = Op::all_reduce, .size = Bytes(4)};
    case CallKind::send:
      return exchange(2, [&](std::size_t from, std::size_t to) { return from < to ? size : Bytes(); });
    case CallKind::gather:
      if (ranks > most_uneven_ranks)
        return {.op = Op::all_gather, .size = std::min(size, max_size / ranks) * ranks};
      return exchange(ranks,
                      [&](std::size_t /*from*/, std::size_t to) { return to == root ? size : Bytes(); });
    case CallKind::scatter:
      if (ranks > most_uneven_ranks) return {.op = Op::broadcast, .size = size, .root = root};
      return exchange(
          ranks, [&](std::size_t from, std::size_t /*to*/) { return from == root ? size / ranks : Bytes(); });
    default:
      const auto op = static_cast<Op>(meeting.kind);
      return {.op = op, .size = size, .root = has_root(op) ? root : 0};
  }
}

}  // namespace

// Some versions of PyTorch record the root as a call's peer, and others record each rank's own number.
std::size_t root_of(const Meeting& meeting, const ProcessGroup& group) {
  const std::optional<std::size_t> root = meeting.parties.front().call->peer;
  const bool is_agreed =
      std::ranges::all_of(meeting.parties, [&](const Party& party) { return party.call->peer == root; });
  return root && is_agreed ? position_in(group, *root) % group.ranks.size() : 0;
}

bool is_even(const Meeting& meeting) {
  const std::optional<Bytes> size = meeting.parties.front().call->size;
  return std::ranges::all_of(meeting.parties, [&](const Party& party) {
    const Call& call = *party.call;
    return call.size == size && (!call.output || call.output == size) &&
           std::ranges::adjacent_find(call.splits, std::not_equal_to()) == call.splits.end();
  });
}

Collective collective_of(const Meeting& meeting, const ProcessGroup& group, const Job& job) {
  Collective collective = by_kind(meeting, group, job);
  const Party& first = meeting.parties.front();
  collective.algorithm.at = job[first.place].file;
  collective.origin =
      first.call->is_by_peer_kernel ? Collective::Origin::peer_kernel : Collective::Origin::trace;
  return collective;
}

}  // namespace icsim::trace
