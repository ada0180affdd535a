#include <fmt/format.h>

#include "icsim/core/text.hpp"
#include "icsim/trace/names.hpp"
#include "support/collection.hpp"
#include "trace/written.hpp"

namespace icsim::test {
namespace {

TEST_CASE("kernels that communicate are told from compute by their functions' names") {
  using enum trace::KernelKind;
  for (const auto& [name, kind] : std::map<std::string, trace::KernelKind>{
           {"ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)", nccl},
           {"void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)",
            peer},
           {"void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>(vllm::RankData*)", peer},
           {"void deep_ep::internode_ll::dispatch<true, 7168>(void*)", peer},
           {"void deep_ep::layout::get_dispatch_layout<256>(long const*)", compute},
           {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float>>(AllReduceArgs)", compute},
           {"void at::native::_scatter_gather_elementwise_kernel<128, 4>(int)", compute},
           {"triton_poi_fused_all_reduce_0", compute},
           {"small_reduce_kernel", compute}}) {
    const std::string shown(name);
    CHECK_MESSAGE(trace::kernel_named(name) == kind, shown);
  }
}

TEST_CASE("an old file gives sizes, kinds and groups by the operators around its launches") {
  WrittenJob job;
  // The kernel's name misleads, and only the operator's two tensors show that four ranks take part.
  job.add(
      WrittenProfile(0, 8)
          .around("c10d::_reduce_scatter_base_", {{"Input Dims", {{250, 500}, {1000, 500}, json::array()}},
                                                  {"Input type", {"long int", "long int", ""}}})
          .around("nccl:_reduce_scatter_base", {{"Input Dims", {{1000, 500}}}, {"Input type", {"long int"}}})
          .kernel("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", 0, 70, 20));
  const Simulated run = job.replay(two_fabrics[1], 8);
  CHECK(microseconds(run.time) == near(3 * two_fabrics[1].send(1e6)));
  check_contains(remarks_of(run), "4 consecutive ranks");
}

TEST_CASE("a list of ranks that was cut short goes on as it began") {
  WrittenJob job;
  job.add(WrittenProfile(0, 16).call("allreduce", 0, 10, 8'000'000, {0, 2, 4, 6, 8, 10, 12, 14}, 7,
                                     {{"Process Group Ranks", "[0, 2, 4, ..., 14]"}}));
  CHECK(microseconds(job.replay(two_fabrics[1], 16).time) == near(two_fabrics[1].all_reduce(8e6, 8)));
}

TEST_CASE("a trace runs with no scenario, on as many nodes as it needs, however its files were saved") {
  WrittenJob job;
  job.add(WrittenProfile(3, 16).compute(0, 100).kernel("ncclDevKernel_AllReduce", 100, 50, 7,
                                                       {{"In msg nelems", 1 << 20}, {"dtype", "Half"}}));
  const std::string flags = " --set platform=hgx_h100 --json --infer-limit";
  const json run = job.json_of("icsim job" + flags)["runs"][0];
  CHECK(run["recorded_s"] == near(150e-6));
  CHECK(run["collectives"] == json{{"all_reduce", 1}});
  CHECK(run["trace"]["is_partial"]);
  const json alone =
      job.json_of("icsim nccl_all_reduce --set nodes=2 --set launch=graph --set workload.size=2MiB" + flags);
  CHECK(run["time_s"] == near(100e-6 + alone["runs"][0]["time_s"].get<double>()));
  job.output_of(R"(gzip -c job/rank.3.json > a.pt.trace.json.gz; cp a.pt.trace.json.gz packed.json
                   { printf '\xef\xbb\xbf'; sed 's/$/\r/' job/rank.3.json; } > windows.json
                   echo '{"other": 1}' > job/notes.json; echo junk > job/._rank.3.json)");
  for (const char* path : {"a.pt.trace.json.gz", "packed.json", "windows.json", "job/"})
    CHECK(job.json_of(fmt::format("icsim {}{}", path, flags))["runs"][0]["time_s"] == run["time_s"]);
  job.output_of("icsim a.pt.trace.json.gz --set platform=hgx_h100 && test -s icsim-out/a/report.html");
}

TEST_CASE("a file that is cut, broken or no trace is refused with its cause") {
  WrittenJob job;
  job.add(WrittenProfile(0, 2).compute(0, 100).compute(100, 100));
  job.output_of(
      R"(whole=job/rank.0.json; head -c 700 $whole > cut.json; gzip -c $whole | head -c 200 > cut.json.gz
                   sed '12s/:/;/' $whole > broken.json; sed 's/"kernel"/"other"/' $whole > host.json
                   sed 's/"dur": 100.0/"dur": -1/' $whole > negative.json
                   mkdir empty twice dead; cp $whole twice/a.json; cp $whole twice/b.json; cp $whole dead; touch dead/1.json)");
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"cut.json", "incomplete: the file is cut short"},
                                          {"cut.json.gz", "incomplete: the gzipped file is cut short"},
                                          {"broken.json", "broken.json:12:"},
                                          {"host.json", "no GPU kernels"},
                                          {"negative.json", "a 'dur' of 0 or more"},
                                          {"empty", "holds no trace"},
                                          {"twice", "both of rank 0"},
                                          {"dead", "1.json: this file is empty"},
                                          {"job --set workload.ranks=4", "a job of 2 ranks"},
                                          {"job --set workload.without=1", "no file is of rank 1"},
                                          {"job --set workload.scale=50%", "not a factor"}}) {
    const Ended ended = job.run(fmt::format("icsim {} --set platform=hgx_h100 --json", arguments));
    CHECK(ended.status == 2);
    check_contains(ended.errors, cause);
  }
  check_contains(job.run("icsim job").errors, "--set platform=");
}

TEST_CASE(
    "the bundled trace has what-ifs and sweeps, and a sweep does not reuse results after a file changes") {
  const Workspace space;
  space.output_of(R"(cp -r "$PROJECT/examples/trace" job)");
  const json result = space.json_of("icsim job --set platform=hgx_h100 --what-if --json");
  CHECK(result["runs"][0]["trace"]["stragglers"][0]["rank"] == 2);
  // Rank 2 takes 400 µs longer in each of its three layers.
  const json& what_ifs = result["what_if"];
  const auto without = std::find_if(what_ifs.begin(), what_ifs.end(),
                                    [](const json& each) { return each["set"] == "workload.without=[2]"; });
  REQUIRE(without != what_ifs.end());
  CHECK((*without)["saved_s"] == near(1200e-6, 0.01));
  const std::string sweep = "icsim sweep job --vary platform=hgx_h100,dgx_a100,pcie_8gpu --json --out out";
  const json runs = space.json_of(sweep)["runs"];
  CHECK(runs[0]["time_s"] < runs[1]["time_s"]);
  CHECK(runs[1]["time_s"] < runs[2]["time_s"]);
  space.output_of(R"(sed -i 's/nelems": /nelems": 1/g' job/*.json)");
  CHECK(space.json_of(sweep)["runs"][0]["time_s"] > runs[0]["time_s"]);
}

TEST_CASE("validate takes the shortest kernel of each collective of a complete trace") {
  WrittenJob job;
  const auto add = [&](int rank) {
    job.add(WrittenProfile(rank, 2)
                .call("allreduce", rank * 900, 1000 - rank * 900, 16'000'000, {0, 1})
                .call("_allgather_base", 1000, 40, 1'000'000, {0, 1}));
  };
  add(0);
  check_contains(job.run("icsim validate --platform hgx_h100 job --json").errors, "it has 1 of 2 ranks");
  add(1);
  const json points = job.json_of("icsim validate --platform hgx_h100 job/*.json --json")["points"];
  REQUIRE(points.size() == 2);
  CHECK(points[0]["measured_s"] == near(100e-6));
  CHECK(points[1]["size_bytes"] == 2'000'000);
  const Simulated alone = simulate(
      "platform: hgx_h100\nlaunch: graph\nworkload: {kind: collective, op: all_reduce, size: 16MB, ranks: "
      "2}");
  CHECK(points[0]["predicted_s"] == near(alone.seconds()));
}

/// Gives one rank's cell of the collection's index, which may hold one value for all.
std::string cell_of(const std::string& text, std::size_t rank) {
  const std::vector<std::string> cells = split(text.substr(0, text.find(" (each)")), '|');
  return std::string(trimmed(cells.at(cells.size() > 1 ? rank : 0)));
}

void check_rank(const json& rank, const Record& known, std::size_t place) {
  std::vector<std::string> counts;
  for (auto [name, count] : rank["collectives"].get<std::map<std::string, int>>())
    counts.push_back(fmt::format("{}={}", fmt::join(split(name, '_'), ""), count));
  std::ranges::sort(counts);
  CHECK(fmt::format("{}", fmt::join(counts, " ")) == cell_of(known.at("collectives"), place));
  CHECK(rank["input_bytes"] == std::stoll(cell_of(known.at("bytes"), place)));
  if (!known.at("unsized").empty()) CHECK(rank["unsized"] == std::stoi(cell_of(known.at("unsized"), place)));
  if (!known.at("compute_us").empty())
    CHECK(rank["compute_s"] == near(std::stod(cell_of(known.at("compute_us"), place)) / 1e6, 1e-6));
}

TEST_CASE("real traces give what an independent script found in them, and replay near their recorded spans" *
          is_long) {
  if (skips_without_collection()) return;
  const std::map<std::string, std::string> platforms{{"kineto-dlrm-v100x8", "dgx1_v100"},
                                                     {"kineto-tp8-b200", "hgx_b200"},
                                                     {"kineto-graph-mi300x", "mi300x"}};
  for (const Record& known : collected_records("traces/index.csv")) {
    const std::string set = known.at("set");
    INFO(set);
    const json run = Workspace().json_of(fmt::format(
        "icsim {} --set platform={} --json --infer-limit", shell_word(collected("traces/" + set).string()),
        platforms.contains(set) ? platforms.at(set) : "dgx_a100"))["runs"][0];
    const json& trace = run["trace"];
    CHECK(trace["is_sampled"] == (set == "kineto-sampled-x128"));
    for (std::size_t place = 0; place < trace["ranks"].size(); ++place)
      check_rank(trace["ranks"][place], known, place);
    if (!set.starts_with("kineto") || trace["is_sampled"]) continue;
    if (trace["ranks"].size() == 1)
      CHECK(run["recorded_s"] == near(std::stod(known.at("gpu_span_us")) / 1e6, 1e-6));
    CHECK(run["time_s"] == near(run["recorded_s"], trace["is_partial"] ? 0.15 : 0.05));
  }
}

}  // namespace

}  // namespace icsim::test
