#include "icsim/import/curves.hpp"

#include <fmt/format.h>

#include "support/check.hpp"
#include "support/collection.hpp"

namespace icsim::test {
namespace {

std::vector<Curve> curves_in(const std::string& text, const std::string& name = "run.log") {
  return read_curves({name, text});
}

/// A row of 1 GB at 100 GB/s.
std::string printed_row(const std::string& middle, double busbw, const std::string& checks = "0 0") {
  return fmt::format("  1000000000  {0}  10000.0  100.00  {1:.2f}  {2}  10010.0  99.90  {1:.2f}  {3}\n",
                     middle, busbw, words_of(checks)[0], words_of(checks)[1]);
}

TEST_CASE("the operation and the ranks follow from a row's columns") {
  const auto inferred = [](const std::string& row) {
    const Curve curve = curves_in(row).at(0);
    return fmt::format("{} {}", curve.op ? name_of(*curve.op) : "?", curve.ranks);
  };
  CHECK(inferred(printed_row("250000000 float sum -1", 187.5)) == "all_reduce 16");
  CHECK(inferred(printed_row("250000000 float sum", 150)) == "all_reduce 4");
  CHECK(inferred(printed_row("250000000 float sum -1", 100)) == "all_reduce 2");
  CHECK(inferred(printed_row("250000000 float sum -1", 100, "0 N/A")) == "send_recv 0");
  CHECK(inferred(printed_row("62500000 half sum -1", 87.5)) == "reduce_scatter 8");
  CHECK(inferred(printed_row("62500000 half none -1", 87.5)) == "all_gather 8");
  CHECK(inferred(printed_row("62500000 half none -1", 87.5, "0 N/A")) == "all_to_all 8");
  CHECK(inferred(printed_row("62500000 half none -1", 87.5, "N/A N/A")) == "? 8");
  CHECK(inferred("$ ./alltoall_perf -c 0\n" + printed_row("62500000 half none -1", 87.5, "N/A N/A")) ==
        "all_to_all 8");
  CHECK(inferred("$ ./all_gather_perf\n" + printed_row("250000000 float sum -1", 175)) == "all_reduce 8");
  CHECK(inferred(printed_row("250000000 float none 0", 100)) == "broadcast 0");
  CHECK(inferred(printed_row("250000000 float sum 3", 100)) == "reduce 0");
  check_contains(error_of([] { curves_in(printed_row("62500000 half none 0", 87.5)); }), "gather");
}

TEST_CASE("launchers' tags, NCCL's messages and a cut end leave the rows readable") {
  const std::string log =
      "[1,0]<stdout>:# nThread 1 nGpus 2 minBytes 1000 maxBytes 4000 step: 2(factor) graph: 0\r\n"
      " 0: #  Rank  0 Group  0 Pid 7 on alpha device  0 [0x07] NVIDIA H100\r\n"
      " 0: #  Rank  1 Group  0 Pid 7 on alpha device  1 [0x08] NVIDIA H100\r\n"
      " 0: #  Rank  2 Group  0 Pid 9 on beta device  0 [0x07] NVIDIA H100\r\n"
      " 0: #  Rank  3 Group  0 Pid 9 on beta device  1 [0x08] NVIDIA H100\r\n"
      "alpha:7:7 [0] NCCL INFO NCCL_PROTO set by environment to LL128\r\n"
      "[1,0]<stdout>:   0   0 float sum -1  0.30 0.00 0.00 0\r\n"
      "[1,0]<stdout>:10000 2500 float sum -1alpha:7:7 [0] NCCL INFO Launch mode 1 2.0 3.0\r\n"
      "beta:9:9 [1] NCCL INFO 12 0.83 1.25\r\n"
      "   10.00  1.00  1.50  0alpha:7:7 [0] NCCL INFO again\r\n"
      " 0:   20000 5000 float sum -1  12.50  1.60  2.40  3  12.00  1.67  2.50  0\r\n"
      " 0:   40000 10000 float sum -1  1";
  const Curve curve = curves_in("\xEF\xBB\xBF" + log).at(0);
  CHECK(std::tuple(curve.op, curve.ranks, curve.nodes, curve.launch, curve.protocol) ==
        std::tuple(Op::all_reduce, 4, 2, Launch::one_thread, Protocol::ll128));
  REQUIRE(curve.points.size() == 2);
  CHECK(curve.points[0].time.value() == near(10e-6));
  CHECK(curve.points[1].size == Bytes(20'000));
  CHECK(curve.gpu == "NVIDIA H100");
  check_contains(curve.notes.at(0), "line 12");
  check_contains(curve.symptoms.at(0), "wrong at 1 size");
}

TEST_CASE("a file's tests are curves of their own, unless one goes on from another") {
  const std::string end = "# Avg bus bandwidth : 1\n";
  const std::vector<Curve> curves =
      curves_in("ALGO=Ring\n 1000000 250000 float sum -1 20.00 50.00 75.00 0\n" + end +
                printed_row("250000000 float sum -1", 150) + end + "ALGO=Tree\n" +
                printed_row("250000000 float sum -1", 150));
  REQUIRE(curves.size() == 2);
  CHECK(std::tuple(curves[0].algorithm, curves[0].points.size(), curves[1].algorithm, curves[1].name) ==
        std::tuple("ring", 2, "tree", "run.log:7"));
}

TEST_CASE("nccl-tests' JSON is read") {
  const Curve curve = curves_in(R"({"version": 1, "args": ["/opt/all_gather_perf"], "env": ["NCCL_ALGO=Ring"],
    "config": {"nthreads": 2, "ngpus": 1, "graph": 0, "devices": [{"rank": 0, "hostname": "a", "device": 0}, {"rank": 1, "hostname": "a", "device": 1}]},
    "results": [{"size": 8000, "count": 1000, "type": "float", "redop": "none", "root": "    -1",
      "out_of_place": {"time": 8.0, "alg_bw": 1.0, "bus_bw": 0.5, "nwrong": null}, "in_place": null}]})")
                          .at(0);
  CHECK(std::tuple(curve.op, curve.ranks, curve.nodes, curve.launch, curve.algorithm) ==
        std::tuple(Op::all_gather, 2, 1, Launch::thread, "ring"));
  CHECK(curve.points.at(0).time.value() == near(8e-6));
}

TEST_CASE("a table of sizes and times is read with its units") {
  for (const char* table :
       {"2048,1500\n", "size,time_us\n2048,1500\n", "Run 7\nTime (ms);Size (KiB)\n1.5;2\n",
        "size\ttime\n2KiB\t1.5ms", "world_size,SIZE_KIB,busbw_MB/s,Time_MS\n8,2,9,1.5\n",
        "size (kib),latency [usec]\n2,1500\n"}) {
    const Curve::Point point = curves_in(table).at(0).points.at(0);
    CHECK(point.size == Bytes(2048));
    CHECK(point.time.value() == near(1.5e-3));
  }
  CHECK(curves_in("op,ranks,size,time\nAllReduce,8,1,2\nall_gather,8,1,2\nall_reduce,8,2,3\n").size() == 2);
  check_contains(error_of([] { curves_in("size,time\n1,2\n4,soon\n", "t.csv"); }), "t.csv:3:2");
  check_contains(error_of([] { curves_in("size,time\n1,024,20.5\n"); }), "this number has no heading");
  check_contains(error_of([] { curves_in("nothing here\n"); }), "run.log:1:1: found no measured times");
}

TEST_CASE("wrong results are seen in any column and spelling, and nothing else is taken for them") {
  const auto is_sick = [](const std::string& log) { return !curves_in(log).at(0).symptoms.empty(); };
  for (const char* checks : {"7 0", "0 7", "1.2e+06 0", "0 1e+07", "nan 0", "2e-01* 0"})
    CHECK(is_sick(printed_row("250000000 float sum -1", 150, checks)));
  for (const char* checks : {"0 0", "N/A N/A", "2e-07 5e-03", "0e+00 0e+00"})
    CHECK_FALSE(is_sick(printed_row("250000000 float sum -1", 150, checks)));
  const std::string start = "1000000000 250000000 float sum -1 10000 100.00 150.00";
  CHECK_FALSE(is_sick(start + " 10010 99.90 149.85\n"));
  CHECK_FALSE(is_sick(start + " 10010"));
  CHECK(is_sick(start + " 0 9990.0 10020.0 10020.0 0.10 10010 99.90 149.85 3 9990.0 10020.0 10020.0 0.10\n"));
  CHECK(is_sick(start + " 0\n# Out of bounds values : 2 FAILED\n"));
  CHECK(is_sick("size,time,#wrong\n8,3,0\n16,3,12\n"));
}

TEST_CASE("the command above a trimmed log gives its hosts, GPUs and NICs") {
  const auto placed = [](const std::string& command) {
    const Curve curve = curves_in(command + '\n' + printed_row("250000000 float sum -1", 150)).at(0);
    return fmt::format("{} [{}] {}", curve.nodes, fmt::join(curve.devices, " "), curve.hcas);
  };
  CHECK(placed("mpirun -np 4 -H a:2,b:2 ./all_reduce_perf -n 20") == "2 [] ");
  CHECK(placed("mpirun -np 4 -H a:8,b:8 ./all_reduce_perf") == "1 [] ");
  CHECK(placed("mpirun -np 2 --host a,b \\\n -x NCCL_IB_HCA=mlx5_0 \\\n ./all_reduce_perf -g 2") ==
        "2 [] mlx5_0");
  CHECK(placed("mpirun -np 4 --map-by ppr:1:node all_reduce_perf") == "4 [] ");
  CHECK(placed("srun -N2 --ntasks-per-node=2 all_reduce_perf -N 5") == "2 [] ");
  CHECK(placed("a:1:1 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_4:1/RoCE [RO]; OOB eth0:x<0>") ==
        "0 [] =mlx5_0,mlx5_4");
  CHECK(placed("CUDA_VISIBLE_DEVICES=1,3,5,7 ./all_reduce_perf -g 4\n./all_reduce_perf -g 4") == "0 [] ");
  CHECK(placed("CUDA_VISIBLE_DEVICES=1,3,5,7 ./all_reduce_perf -g 4") == "0 [1 3 5 7] ");
}

TEST_CASE("hosts that each have a rank 0 ran alone, and sizes that start again are another test") {
  const std::string row = printed_row("250000000 float sum -1", 100);
  const Curve alone = curves_in(
                          "# Rank 0 Pid 1 on a device 0\n# Rank 1 Pid 1 on a device 1\n# Rank 0 Pid 1 on b "
                          "device 0\n# Rank 1 Pid 1 on b device 1\n" +
                          row + row)
                          .at(0);
  CHECK(alone.nodes == 1);
  check_contains(alone.notes.at(0), "without MPI");
  CHECK(curves_in(row + " 1000000 250000 float sum -1 20.00 50.00 50.00 0\n" + row).size() == 2);
  const Curve driven =
      curves_in(
          R"({"config": {"nthreads": 1, "ngpus": 4, "aggregated_iterations": 8, "devices": [{"rank": 0, "hostname": "a", "device": 0}, {"rank": 1, "hostname": "b", "device": 0}]},
    "results": [{"size": 8000, "count": 2000, "type": "float", "redop": "none", "root": " 0", "out_of_place": {"time": 8.0, "alg_bw": 1.0, "bus_bw": 1.0}}]})")
          .at(0);
  CHECK(std::tuple(driven.ranks, driven.nodes, driven.grouped) == std::tuple(8, 2, 8));
}

TEST_CASE("OSU's and perftest's tables are read in their own units") {
  const Curve osu =
      curves_in(
          "# OSU MPI Bi-Directional Bandwidth Test v7.5\n# Size Bandwidth (MB/s)\n8 5.00\n1000000 40000.00\n")
          .at(0);
  REQUIRE(osu.points.size() == 1);
  CHECK(osu.points[0].time.value() == near(1e6 / 20e9));
  const Curve gather = curves_in(
                           "mpirun -np 8 osu_xccl_allgather\n# OSU NCCL-CUDA Allgather Latency Test v7.5\n# "
                           "Size Avg Latency(us) Validation\n1024 20.5 Fail\n")
                           .at(0);
  CHECK(std::tuple(gather.op, gather.ranks, gather.counts_each_rank, gather.symptoms.size()) ==
        std::tuple(Op::all_gather, 8, true, 1));
  for (const auto& [unit, figure] :
       {std::pair{"Gb/sec", "200.00"}, {"MB/sec", "23841.86"}, {"MiB/sec", "23841.86"}}) {
    const Curve writes = curves_in(fmt::format("RDMA_Write BW Test\n #bytes #iterations BW peak[{0}] BW "
                                               "average[{0}] MsgRate[Mpps]\n 65536 5000 0.00 {1} 0.38\n",
                                               unit, figure))
                             .at(0);
    CHECK(writes.points.at(0).time.value() == near(65536 / 25e9));
  }
}

TEST_CASE("a matrix is found past blank lines") {
  const Curve reads = curves_in(
                          "Running device_to_device_memcpy_read_ce.\n\nmemcpy CE GPU(row) -> GPU(column) "
                          "bandwidth (GB/s)\n\n 0 1\n0 N/A 26.00\n1 26.00 N/A\n")
                          .at(0);
  CHECK(std::tuple(reads.points.size(), reads.cells.value().least) == std::tuple(2, 26.0));
}

TEST_CASE("every collected log gives the values of curves.csv") {
  if (skips_without_collection()) return;
  std::map<std::string, std::string> file_of;
  for (Record& curve : collected_records("measurements/index.csv"))
    file_of[curve["curve_id"]] = curve["file"];
  std::map<std::string, std::vector<Record>> expected;
  for (Record& point : collected_records("measurements/curves.csv"))
    expected[file_of[point["curve_id"]]].push_back(point);
  expected.erase("");
  CHECK(expected.size() > 40);
  for (auto& [file, points] : expected) {
    const std::string name = file;
    CAPTURE(name);
    std::size_t next = 0;
    for (const Curve& curve : read_curves(TextFile::load(collected("measurements/" + file)))) {
      for (const Curve::Point& point : curve.points) {
        Record& record = points.at(next++);
        CHECK(fmt::format("{} {} {}", name_of(curve.op.value()), curve.ranks, point.size.value()) ==
              fmt::format("{} {} {}", record["op"], record["ranks"], record["bytes"]));
        CHECK((curve.nodes == 0 || std::to_string(curve.nodes) == record["nodes"]));
        CHECK(point.time.value() == near(std::stod(record["time_us"]) * 1e-6));
      }
    }
    CHECK(next == points.size());
  }
}

}  // namespace

}  // namespace icsim::test
