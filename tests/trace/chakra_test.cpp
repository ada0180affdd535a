#include "trace/written.hpp"

namespace icsim::test {
namespace {

using enum WrittenChakra::Type;

TEST_CASE("Chakra: collectives wait for the ranks of their group, and independent compute hides them") {
  WrittenJob job;
  for (int rank = 0; rank < 4; ++rank) {
    // The file need not list a node after those that it depends on.
    job.add(rank, WrittenChakra()
                      .node(4, compute_node, 50, {2, 3})
                      .node(1, compute_node, rank == 3 ? 700 : 100, {})
                      .node(2, collective_node, 9999, {1}, {{"comm_type", 0}, {"comm_size", 2'000'000}},
                            rank < 2 ? "low" : "high")
                      .node(3, compute_node, 300, {1}));
  }
  for (const Fabric& fabric : two_fabrics) {
    const Simulated run = job.replay(fabric, 4);
    CHECK(microseconds(run.time) == near(750 + std::max(300.0, fabric.all_reduce(2e6, 2))));
    CHECK(replay_of(run).replayed.stragglers() == std::vector<std::size_t>{3});
    CHECK_FALSE(replay_of(run).recorded_time);
  }
}

TEST_CASE("Chakra: a GPU runs one compute node at a time, and a send does not wait for its receive") {
  WrittenJob job;
  job.add(0, WrittenChakra()
                 .node(1, compute_node, 100, {})
                 .node(2, compute_node, 5000, {})
                 .node(3, send, 0, {1}, {{"comm_dst", 1}, {"comm_size", 4'000'000}, {"comm_tag", 7}}));
  job.add(1, WrittenChakra()
                 .node(1, compute_node, 1000, {})
                 .node(2, receive, 0, {1}, {{"comm_src", 0}, {"comm_size", 4'000'000}, {"comm_tag", 7}})
                 .node(3, compute_node, 4000, {2}));
  for (const Fabric& fabric : two_fabrics)
    CHECK(microseconds(job.replay(fabric, 2).time) == near(std::max(5100.0, 4100 + fabric.send(4e6))));
}

TEST_CASE("Chakra: host nodes delay the kernels after the first, and are not counted as collectives") {
  WrittenJob job;
  job.add(0, WrittenChakra()
                 .node(1, compute_node, 900, {}, {{"is_cpu_op", 1}})
                 .node(2, compute_node, 10, {1})
                 .node(3, collective_node, 400, {1}, {{"is_cpu_op", 1}})
                 .node(4, compute_node, 20, {3}));
  const Simulated run = job.replay(two_fabrics[0], 2);
  CHECK(microseconds(run.time) == near(420));
  CHECK(replay_of(run).world_size == 1);
}

TEST_CASE("Chakra: cycles, cut files and wrong values are named") {
  const auto error_for = [](const WrittenChakra& file) {
    WrittenJob job;
    job.add(0, file);
    return job.error(2);
  };
  check_contains(error_for(WrittenChakra()
                               .node(1, compute_node, 5, {3})
                               .node(2, compute_node, 5, {1})
                               .node(3, compute_node, 5, {2})),
                 "form a cycle, in which each depends on the next: 1, 3, 2");
  check_contains(error_for(WrittenChakra().node(1, compute_node, 5, {}).node(1, compute_node, 5, {})),
                 "two nodes have the id 1");
  check_contains(
      error_for(WrittenChakra().node(1, collective_node, 0, {}, {{"comm_type", 0}, {"comm_size", -4}})),
      "comm_size of -4");
  WrittenChakra cut = WrittenChakra().node(1, compute_node, 5, {}).node(2, compute_node, 5, {1});
  cut.bytes.pop_back();
  check_contains(error_for(cut), "cut short in its message 3");

  WrittenJob job;
  for (int rank = 0; rank < 2; ++rank) {
    job.add(rank, WrittenChakra()
                      .node(1, receive, 0, {}, {{"comm_src", 1 - rank}, {"comm_size", 8}})
                      .node(2, send, 0, {1}, {{"comm_dst", 1 - rank}, {"comm_size", 8}}));
  }
  check_contains(job.error(2, ExitStatus::cannot_finish), "in a cycle");
}

}  // namespace

}  // namespace icsim::test
