#include "icsim/trace/matching.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "icsim/core/text.hpp"

namespace icsim::trace {
namespace {

std::string describe(const Call& call) {
  const std::string kind(name_of(call.kind));
  return call.size ? fmt::format("{} of {} bytes", kind, with_commas(call.size->value())) : kind;
}

std::string describe(const ProcessGroup& group) {
  std::vector<std::string> ranks;
  ranks.reserve(group.ranks.size());
  for (const std::size_t rank : group.ranks) ranks.push_back(std::to_string(rank));
  const std::string name =
      group.name.empty() || group.is_guessed ? "" : fmt::format("'{}' ", printable(group.name));
  return fmt::format("the group {}of the ranks {}", name, join_some(ranks, 8));
}

std::string_view advice_on(const ProcessGroup& group, bool has_timeline) {
  if (!group.is_guessed) return "a file may be cut, or of other steps than the rest";
  return has_timeline ? "the files name no groups, so replay one file alone, or record with a newer PyTorch"
                      : "Chakra's files list no group's ranks, so give the file of every rank";
}

/// Says whether the ranks of this kind of call may give different amounts.
bool may_be_uneven(CallKind kind) {
  return kind == CallKind::all_to_all || kind == CallKind::gather || kind == CallKind::scatter;
}

class Matcher {
 public:
  Matcher(const Job& job, std::size_t world_size) : job_(job), matching_{world_size} {}

  Matching match() {
    for (std::size_t place = 0; place < job_.files.size(); ++place) {
      for (const ProcessGroup& group : job_[place].groups) users_[group.name].insert(job_.ranks[place]);
    }
    for (std::size_t place = 0; place < job_.files.size(); ++place) sort_calls(place);
    for (auto& [group, by_place] : collectives_) match_collectives(group, by_place);
    for (const auto& [channel, ends] : messages_) match_messages(channel, ends);
    return std::move(matching_);
  }

 private:
  using ByPlace = std::map<std::size_t, std::vector<Party>>;
  /// Messages keep their order if they have the same sender, receiver, group name and tag. This key is those
  /// four, and has nothing to do with the channel of a link.
  using Channel = std::tuple<std::size_t, std::size_t, std::string, std::int64_t>;

  std::size_t number_of(const ProcessGroup& group) {
    const auto [entry, is_new] = numbers_.try_emplace(group, matching_.groups.size());
    if (is_new) matching_.groups.push_back(group);
    return entry->second;
  }

  /// Fills in the ranks of a group that does not list them. If all ranks have files, they are those that use
  /// the group's name. Otherwise they are taken to be consecutive ranks, or all ranks if even the group's
  /// size is unknown.
  ProcessGroup with_ranks(ProcessGroup group, std::size_t place) const {
    const std::size_t world = matching_.world_size;
    const std::size_t rank = job_.ranks[place];
    const bool is_named = !group.name.empty() && !group.is_guessed;
    if (group.ranks.empty() && is_named && job_.files.size() == world && group.size != world) {
      const std::set<std::size_t>& users = users_.at(group.name);
      if (group.size == 0 || group.size == users.size()) group.ranks.assign(users.begin(), users.end());
    }
    if (group.ranks.empty()) {
      const std::size_t size = group.size > 0 && world % group.size == 0 ? group.size : world;
      group.is_guessed = group.is_guessed || (group.size != world && (is_named || group.size > 0));
      group.ranks.resize(size);
      std::iota(group.ranks.begin(), group.ranks.end(), rank / size * size);
    }
    group.size = group.ranks.size();
    if (std::ranges::count(group.ranks, rank) != 1 ||
        std::set(group.ranks.begin(), group.ranks.end()).size() != group.size)
      reject(job_[place].file,
             fmt::format("mismatch between ranks: this file is of rank {}, but it has calls in {}", rank,
                         describe(group)));
    return group;
  }

  /// A call that meets no other keeps its recorded time.
  void add_alone(const Party& party) {
    const std::size_t own = number_of({.ranks = {job_.ranks[party.place]}});
    matching_.meetings.push_back({{.is_simulated = false}, party.call->kind, own, {party}});
  }

  void sort_message(const Party& party, const ProcessGroup& group) {
    const std::size_t rank = job_.ranks[party.place];
    std::size_t peer = party.call->peer.value_or(rank);
    if (peer == rank && group.size == 2) peer = group.ranks.at(group.ranks.front() == rank ? 1 : 0);
    if (peer == rank) return add_alone(party);
    const bool sends = party.call->kind == CallKind::send;
    const Channel channel{sends ? rank : peer, sends ? peer : rank, group.is_guessed ? "" : group.name,
                          party.call->tag};
    messages_[channel].at(sends ? 0 : 1).push_back(party);
  }

  void sort_calls(std::size_t place) {
    const RankTrace& file = job_[place];
    std::vector<std::size_t> groups;
    groups.reserve(file.groups.size());
    for (const ProcessGroup& group : file.groups) groups.push_back(number_of(with_ranks(group, place)));
    for (Index node = 0; node < file.nodes.size(); ++node) {
      for (const Call& call : file.calls_of(node)) {
        const Party party{place, node, &call};
        const ProcessGroup& group = matching_.groups[groups[call.group]];
        if (call.is_cut_off || call.kind == CallKind::unknown || call.kind == CallKind::send_recv) {
          add_alone(party);
        } else if (is_message(call.kind)) {
          sort_message(party, group);
        } else {
          group.size > 1 ? collectives_[groups[call.group]][place].push_back(party) : add_alone(party);
        }
      }
    }
  }

  /// Recordings may begin and end at different collectives. Sequence numbers tell which ones all ranks have.
  void trim_by_sequence(ByPlace& by_place) {
    std::int64_t first = 0;
    std::int64_t last = INT64_MAX;
    for (const auto& [place, parties] : by_place) {
      if (parties.empty() ||
          !std::ranges::all_of(parties, [](const Party& one) { return one.call->sequence.has_value(); }))
        return;
      first = std::max(first, parties.front().call->sequence.value_or(0));
      last = std::min(last, parties.back().call->sequence.value_or(0));
    }
    if (first > last)
      reject(
          job_[by_place.begin()->first].file,
          "mismatch between ranks: by their sequence numbers, the files have no collective in common; give "
          "recordings of the same steps");
    for (auto& [place, parties] : by_place) {
      matching_.cut_calls += std::erase_if(parties, [&](const Party& party) {
        const bool is_cut = party.call->sequence < first || party.call->sequence > last;
        if (is_cut) add_alone(party);
        return is_cut;
      });
    }
  }

  /// Gives what is wrong if two ranks' calls in a group are not the same ones.
  std::string difference(const std::pair<const std::size_t, std::vector<Party>>& one,
                         const std::pair<const std::size_t, std::vector<Party>>& other) const {
    const auto& [first, second] = std::pair(job_.ranks[one.first], job_.ranks[other.first]);
    if (one.second.size() != other.second.size())
      return fmt::format("rank {} has {} and rank {} has {}", first, counted(one.second.size(), "collective"),
                         second, other.second.size());
    for (std::size_t i = 0; i < one.second.size(); ++i) {
      const Call& mine = *one.second[i].call;
      const Call& theirs = *other.second[i].call;
      const bool sizes_differ =
          mine.size && theirs.size && mine.size != theirs.size && !may_be_uneven(mine.kind);
      if (mine.kind != theirs.kind || sizes_differ)
        return fmt::format("collective {} is {} on rank {} and {} on rank {}", i + 1, describe(mine), first,
                           describe(theirs), second);
    }
    return {};
  }

  /// Without sizes nothing is simulated, so a wrong guess at the group need not stop the replay.
  bool stays_unmatched(const ProcessGroup& group, const ByPlace& by_place) const {
    return group.is_guessed && std::ranges::all_of(by_place, [](const auto& entry) {
             return std::ranges::none_of(entry.second,
                                         [](const Party& party) { return party.call->size.has_value(); });
           });
  }

  /// Says whether two ranks' calls end together by their own clocks, as those of one group on one host do.
  bool ends_alike(const std::vector<Party>& one, const std::vector<Party>& other) const {
    constexpr Seconds together{100e-6};
    if (one.empty()) return true;
    const Party& mine = one[one.size() / 2];
    const Party& theirs = other[one.size() / 2];
    const Seconds gap = job_[mine.place].nodes[mine.node].end() +
                        by_own_clocks(job_[mine.place], job_[theirs.place]) -
                        job_[theirs.place].nodes[theirs.node].end();
    return std::abs(gap.value()) < together.value();
  }

  void match_collectives(std::size_t number, ByPlace& by_place) {
    const ProcessGroup group = matching_.groups[number];
    for (const std::size_t rank : group.ranks) {
      if (const std::optional<std::size_t> place = job_.place_of(rank)) by_place[*place];
    }
    trim_by_sequence(by_place);
    for (const auto& entry : by_place) {
      const std::string fault = difference(*by_place.begin(), entry);
      const bool may_part = stays_unmatched(group, by_place);
      if (fault.empty() && (!may_part || ends_alike(by_place.begin()->second, entry.second))) continue;
      if (!may_part)
        reject(job_[entry.first].file, fmt::format("mismatch between ranks: in {}, {}; {}", describe(group),
                                                   fault, advice_on(group, job_[0].has_timeline)));
      for (const auto& [place, parties] : by_place) {
        for (const Party& party : parties) add_alone(party);
      }
      return;
    }
    const std::vector<Party>& first = by_place.begin()->second;
    for (std::size_t i = 0; i < first.size(); ++i) {
      Meeting meeting{{}, first[i].call->kind, number};
      for (const auto& [place, parties] : by_place) meeting.parties.push_back(parties[i]);
      meeting.is_simulated = has_size(meeting);
      matching_.meetings.push_back(std::move(meeting));
    }
  }

  static bool has_size(const Meeting& meeting) {
    return std::ranges::any_of(meeting.parties,
                               [](const Party& party) { return party.call->size.has_value(); });
  }

  void match_messages(const Channel& channel, const std::array<std::vector<Party>, 2>& ends) {
    const auto& [from, to, name, tag] = channel;
    const auto& [sends, receives] = ends;
    const bool has_both = job_.place_of(from) && job_.place_of(to);
    const Location& file = job_[(sends.empty() ? receives : sends).front().place].file;
    const std::string tagged = tag != 0 ? fmt::format(" with the tag {}", tag) : "";
    if (has_both && sends.size() != receives.size())
      reject(file, fmt::format(
                       "mismatch between ranks: rank {} sends {}{} to rank {}, which receives {}; a file may "
                       "be cut, or of other steps than the rest",
                       from, counted(sends.size(), "message"), tagged, to, receives.size()));
    const std::size_t group = number_of({.ranks = {from, to}});
    for (std::size_t i = 0; i < std::max(sends.size(), receives.size()); ++i) {
      Meeting meeting{{.is_collective = false}, CallKind::send, group};
      for (const std::vector<Party>& end : ends) {
        if (!end.empty()) meeting.parties.push_back(end[i]);
      }
      const Call& sent = *meeting.parties.front().call;
      const Call& received = *meeting.parties.back().call;
      if (sent.size && received.size && sent.size != received.size)
        reject(file,
               fmt::format("mismatch between ranks: message {}{} from rank {} to rank {} is a {} and a {}",
                           i + 1, tagged, from, to, describe(sent), describe(received)));
      // A rank of a pipeline mostly waits for its neighbour, which is not like it and so needs its own file.
      meeting.is_simulated = has_size(meeting) && (has_both || shortest_time(job_, meeting) == Seconds());
      matching_.meetings.push_back(std::move(meeting));
    }
  }

  const Job& job_;
  Matching matching_;
  std::map<ProcessGroup, std::size_t> numbers_;
  /// For each name of a group, these ranks have calls in a group of that name.
  std::map<std::string, std::set<std::size_t>> users_;
  std::map<std::size_t, ByPlace> collectives_;
  std::map<Channel, std::array<std::vector<Party>, 2>> messages_;
};

}  // namespace

Matching match_calls(const Job& job, std::size_t world_size) {
  Matching matching = Matcher(job, world_size).match();
  align_clocks(job, matching);
  return matching;
}

Seconds shortest_time(const Job& job, const Meeting& meeting) {
  Seconds shortest = max_simulated_time;
  for (const Party& party : meeting.parties)
    shortest = std::min(shortest, job[party.place].nodes[party.node].duration);
  return shortest;
}

}  // namespace icsim::trace
