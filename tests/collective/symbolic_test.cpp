#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "icsim/collective/algorithms.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

/// How often each rank's data has gone into a value.
using Sum = std::string;

/// Plays a schedule on symbols. The data is cut wherever any message starts or ends.
class SymbolicRun {
 public:
  SymbolicRun(const Request& request, const Schedule& schedule)
      : request_(request), schedule_(schedule), rounds_(schedule.rounds), held_(request.ranks()) {
    for (std::size_t round = 0; round < schedule.rounds; ++round) {
      schedule.add_messages(round, rounds_[round]);
      for (const Message& message : rounds_[round]) cut(message.piece);
    }
    for (const std::size_t rank : request.layout.ranks) {
      for (const Piece& piece : given_to(rank)) cut(piece);
      for (const Piece& piece : parts_of(rank)) cut(piece);
    }
    for (const std::size_t rank : request.layout.ranks) {
      for (const Piece& piece : given_to(rank)) {
        for (const Bytes start : starts_in(piece)) held_[rank][start] = only(rank);
      }
    }
    for (const Messages& messages : rounds_) play(messages);
  }

  bool ends_right() const {
    const Sum everyone(request_.ranks(), 1);
    const std::size_t root = request_.collective.root;
    bool right = true;
    for (const std::size_t to : request_.layout.ranks) {
      if (request_.op() == Op::all_reduce || (request_.op() == Op::reduce && to == root))
        right = right && holds(to, {request_.whole()}, everyone);
      if (request_.op() == Op::broadcast) right = right && holds(to, {request_.whole()}, only(root));
      if (request_.op() == Op::reduce_scatter) right = right && holds(to, parts_of(to), everyone);
      for (const std::size_t from : request_.layout.ranks) {
        const bool is_sent = request_.op() == Op::all_to_all ||
                             (request_.op() == Op::send_recv && to == (from + 1) % request_.ranks());
        if (request_.op() == Op::all_gather) right = right && holds(to, parts_of(from), only(from));
        if (is_sent) right = right && holds(to, {request_.block(from, to)}, only(from));
      }
    }
    return right;
  }

  /// The ranks' parts cover the data once, and are equal but for a byte in each piece and level.
  bool parts_are_fair() const {
    std::multiset<Bytes> covered;
    for (const std::size_t rank : request_.layout.ranks) {
      Bytes size;
      for (const Piece& piece : parts_of(rank)) {
        size += piece.size;
        for (const Bytes start : starts_in(piece)) covered.insert(start);
      }
      if (std::abs(size.real() - request_.collective.size.real() / static_cast<double>(request_.ranks())) >
          2.0 * static_cast<double>(parts_of(rank).size()))
        return false;
    }
    return std::ranges::equal(covered, starts_in(request_.whole()));
  }

 private:
  void cut(const Piece& piece) { cuts_.insert({piece.offset, piece.offset + piece.size}); }
  std::vector<Bytes> starts_in(const Piece& piece) const {
    return {cuts_.lower_bound(piece.offset), cuts_.lower_bound(piece.offset + piece.size)};
  }
  std::vector<Piece> parts_of(std::size_t rank) const {
    return schedule_.parts.empty() ? std::vector<Piece>() : schedule_.parts.at(rank);
  }
  Sum only(std::size_t rank) const { return Sum(request_.ranks(), 0).replace(rank, 1, 1, 1); }

  std::vector<Piece> given_to(std::size_t rank) const {
    if (request_.op() == Op::all_gather) return parts_of(rank);
    if (request_.op() == Op::broadcast && rank != request_.collective.root) return {};
    if (request_.op() != Op::all_to_all && request_.op() != Op::send_recv) return {request_.whole()};
    std::vector<Piece> blocks;
    for (const std::size_t to : request_.layout.ranks) blocks.push_back(request_.block(rank, to));
    return blocks;
  }

  bool holds(std::size_t rank, const std::vector<Piece>& pieces, const Sum& sum) const {
    return std::ranges::all_of(pieces, [&](const Piece& piece) {
      return std::ranges::all_of(starts_in(piece), [&](Bytes start) {
        return held_[rank].contains(start) && held_[rank].at(start) == sum;
      });
    });
  }

  static void add(Sum& total, const Sum& more) {
    for (std::size_t i = 0; i < total.size(); ++i)
      total[i] = static_cast<char>(std::min(100, total[i] + more[i]));
  }

  /// Sending what a rank does not hold throws.
  void play(const Messages& messages) {
    std::vector<std::tuple<std::size_t, Bytes, Sum, bool>> writes;
    for (const Message& message : messages) {
      const bool is_tree = message.group != nullptr;
      const Ranks senders =
          is_tree && message.tree != Tree::multicast_from_head ? *message.group : Ranks{message.from};
      const Ranks receivers =
          is_tree && message.tree != Tree::merge_to_head ? *message.group : Ranks{message.to};
      for (const Bytes start : starts_in(message.piece)) {
        Sum sum(request_.ranks(), 0);
        for (const std::size_t sender : senders) add(sum, held_[sender].at(start));
        for (const std::size_t receiver : receivers)
          writes.emplace_back(receiver, start, sum, !is_tree && message.effect == Message::Effect::add);
      }
    }
    for (const auto& [rank, start, sum, adds] : writes) {
      if (adds) {
        add(held_[rank].at(start), sum);
      } else {
        held_[rank][start] = sum;
      }
    }
  }

  const Request& request_;
  const Schedule& schedule_;
  std::vector<Messages> rounds_;
  std::set<Bytes> cuts_;
  std::vector<std::map<Bytes, Sum>> held_;
};

void check_algorithm(const Algorithm& algorithm, const Layout& layout) {
  for (const Op op : algorithm.ops) {
    for (const std::int64_t size : {1, 65'537}) {
      INFO(std::string(algorithm.name), " ", std::string(name_of(op)), " of ", size, " B on ",
           layout.ranks.size(), " ranks in ", layout.islands.size(), " islands");
      const bool has_root = op == Op::broadcast || op == Op::reduce;
      if (algorithm.name == "nvls" && has_root && layout.islands.size() > 1) continue;
      const Collective collective{.op = op,
                                  .size = Bytes(size),
                                  .channels = layout.islands.size() > 1 ? 2U : 1U,
                                  .chunks = 3,
                                  .root = has_root ? layout.ranks.size() / 2 : 0};
      const Request request{collective, layout};
      const Schedule schedule = algorithm.plan(request);
      const SymbolicRun run(request, schedule);
      CHECK(run.ends_right());
      if (op == Op::all_gather || op == Op::reduce_scatter) CHECK(run.parts_are_fair());
    }
  }
}

TEST_CASE("every algorithm leaves each rank with exactly the right contributions" * is_long) {
  for (const std::size_t ranks : {1, 2, 3, 5, 6, 7, 12, 24, 72}) {
    const std::string start = fmt::format(
        "link_types: {{wire: {{bandwidth: 1GB/s}}}}\ndevices: {{gpu: {{kind: gpu, count: {}}}, sw: {{kind: "
        "switch}}}}\n",
        ranks);
    const Platform star = platform_from(start + "links: [{between: [gpu, sw], type: wire}]");
    const Platform torus = platform_from(start + "cluster: {network: {topology: torus, type: wire}}");
    Router star_router(star);
    Router torus_router(torus);
    for (const Algorithm& algorithm : all_algorithms()) {
      if (algorithm.name == "torus" || algorithm.name == "ring")
        check_algorithm(algorithm, lay_out(torus, torus_router, torus.gpus(), 0));
      if (algorithm.name == "torus") continue;
      check_algorithm(algorithm, lay_out(star, star_router, star.gpus(), 0));
      if (algorithm.option != Algorithm::Option::none)
        check_algorithm(algorithm, lay_out(star, star_router, star.gpus(), ranks == 72 ? 8 : 3));
    }
  }
}

TEST_CASE("the checker catches a lost round and a doubled one") {
  const Layout layout{.ranks = {0, 1, 2}, .rings = {{0, 1, 2}}};
  const Collective collective{.size = Bytes(300)};
  const Request request{collective, layout};
  Schedule ring = choose_algorithm(collective).plan(request);
  CHECK(SymbolicRun(request, ring).ends_right());
  CHECK_FALSE(SymbolicRun(request, in_turn({Schedule{1, ring.add_messages}, ring})).ends_right());
  --ring.rounds;
  CHECK_FALSE(SymbolicRun(request, ring).ends_right());
}

}  // namespace
}  // namespace icsim::test
