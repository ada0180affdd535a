#include "icsim/workload/llm/request_trace.hpp"
#include "support/program.hpp"
#include "support/simulate.hpp"

namespace icsim::test {
namespace {

RequestTrace trace_of(const std::string& text) { return read_request_trace({"trace", text}, 0); }

TEST_CASE("the published forms of a trace give the same requests") {
  for (const char* text :
       {"at,prompt,output\n0s,100,5\n250ms,300,7\n",
        "\xef\xbb\xbfMonday's trace\r\nid;Arrival (ms);Input "
        "tokens;output_tokens\r\nb;250;300;7\r\na;0;100;5\r\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-12-31 23:59:59.9000000,100,5\n2024-01-01 "
        "00:00:00.1500000,300,7\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n2024-05-10T01:00:00+01:00,100,5\n2024-05-10 "
        "00:00:00.25+00:00,300,7\n",
        "Timestamp,Model,Request tokens,Response tokens,Total "
        "tokens\n0,A,100,5,105\n0.1,A,9,0,9\n0.25,B,300,7,307\n",
        "at_s,Context Tokens,Generated Tokens\n0,100,5\n0.25,300,7\n",
        "arrived_at,num_prefill_tokens,num_decode_tokens\n0.0,100,5\n0.25,300,7\n",
        "timestampMs,prompt_id,input_tokens,output\n0,a,100,5\n250,b,300,7\n",
        "time,prompt,output\n1700000000,100,5\n1700000000.25,300,7\n",
        "name,arrival_s,prompt,output\na,0,100,5\nb,0.25,300,7\nTotal,,400,12\n",
        "{\"timestamp\": 0, \"input_length\": 100, \"output_length\": 5, \"hash_ids\": [0]}\n\n"
        "{\"output_length\": 7, \"timestamp\": 250, \"input_length\": 300}\n"}) {
    CAPTURE(text);
    const std::vector<ServedRequest> requests = trace_of(text).requests;
    REQUIRE(requests.size() == 2);
    CHECK(requests[0].at == Seconds());
    CHECK(requests[1].at.value() == near(0.25));
    CHECK((requests[0].length() == 105 && requests[1].prompt == 300 && requests[1].output == 7));
  }
}

TEST_CASE("nothing is left out of a trace without a word, and a bad cell is blamed") {
  CHECK(trace_of("at_s,prompt,output\n0,100,5\n").remarks.empty());
  const std::vector<std::string> remarks =
      trace_of("at_s,model,prompt,output\n0,a,1,5\n1,a,1,0\n,Total,2,5\n").remarks;
  check_contains(remarks.at(0), "nothing is read from 'model'");
  check_contains(remarks.at(1), "line 4 sums up");
  check_contains(remarks.at(2), "is not served: line 3");
  check_contains(trace_of("prompt,output\n1,2\n3,4\n4,6\n").remarks.at(0), "if it is a total");
  for (const auto& [text, message] :
       {std::pair{"when,prompt,output\n0,100,5\n", "trace:1:1: some columns are not understood"},
        {"at;prompt;output\n0;2.000;5\n", "'2.000' has a point that may part thousands"},
        {"at_s,prompt,output\n0,100,5\n1,many,5\n", "trace:3:2: prompt: 'many'"},
        {"time,prompt,output\n3/1/2025 9:00,100,5\n", "trace:2:1: at: '3/1/2025 9:00' is no time"},
        {"at_s,prompt,output\n0,1,000,5\n", "trace:2:4: this cell has no heading"},
        {"{\"output\": 1}\n{\"output\": \n", "trace:2:1: this line is no JSON object"}})
    check_contains(error_of([own = text] { trace_of(own); }), message);
}

TEST_CASE("a trace is served as it is, stretched to a rate, or by clients") {
  const Workspace space;
  space.write("trace.csv", "at_s,prompt,output\n0,100,5\n1,300,7\n4,100,5\n");
  const auto times = [&](const char* requests) {
    return space.json_of(std::string("icsim scenarios/instances_deadline.yaml --json --set "
                                     "workload.requests= --set workload.requests=") +
                         requests)["runs"][0]["request_times"];
  };
  CHECK(times("trace.csv") == times("'[{prompt: 100, output: 5}, {at: 1s, prompt: 300, output: 7}, {at: 4s, "
                                    "prompt: 100, output: 5}]'"));
  CHECK(times("'{file: trace.csv, rate: 2/s}'")[1]["arrival_s"].get<double>() == near(0.25));
  const json by_one = times("'{file: trace.csv, concurrency: 1, count: 2}'");
  CHECK(by_one.size() == 2);
  CHECK(by_one[1]["arrival_s"] == by_one[0]["finish_s"]);
}

}  // namespace
}  // namespace icsim::test
