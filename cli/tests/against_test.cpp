#include "cli/tests/testing.h"
#include "onnx/testing.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

/// Its compiler can copy an input, and does `fault` to a trace that has an `unroll`.
class AgainstCommand : public CommandTest {
 protected:
  static constexpr const char* copy = R"(
input A: i32[12]
output B[i<12]: i32 = A[i]
schedule
  i = loops(B)
  a, b = split(i, [_, 4])
  parallel(a)
  unroll(b)
)";

  void write_adapter(const std::string& fault) const {
    write("toy", R"(#!/usr/bin/env python3
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"], "outcome": "done"}
    if request["request"] == "hello":
        reply |= dict(protocol=1, name="toy", version="1", requests=["kernel", "script"], undefined=["overflow"])
    elif request["request"] == "script":
        reply["script"] = f"print({len(request['of']['steps'])})\n"
    elif len(request["inputs"]) != 1 or request["tensors"][-1]["value"]["op"] != "load":
        reply |= dict(outcome="inexpressible", reason="it is no copy")
    else:
        output = next(iter(request["inputs"].values()))
        reply["outputs"] = {request["tensors"][-1]["name"]: output}
        steps = [step["primitive"] for step in request["steps"]]
        if "unroll" in steps:
            )" + fault +
                     R"(
    print(json.dumps(reply), flush=True)
)");
    std::filesystem::permissions(path("toy"), std::filesystem::perms::owner_all);
  }

  Finished check(const std::string& fault, std::string_view tile = copy) const {
    write_adapter(fault);
    write("case.tile", tile);
    return tilesmith({"check", "case.tile", "--against", "./toy"});
  }

  static constexpr const char* wrong = R"(output["hex"] = "7f" + output["hex"][2:])";
};

TEST_F(AgainstCommand, TellsTheOutcomesApart) {
  const auto says = [&](const Finished& finished, int exit, std::string_view text) {
    EXPECT_EQ(finished.exit, exit) << text;
    EXPECT_TRUE((finished.out + finished.err).contains(text)) << finished.out << finished.err;
  };
  says(check("pass"), 0, "toy 1 agrees with the reference: 3 steps");
  says(check(R"(reply |= dict(outcome="refused", reason="no", step=steps.index("unroll")))"), 0,
       "without: unroll: no");
  says(check("pass", "output B[]: i32 = 1"), 3,
       "skipped: not compared with toy 1: inexpressible: it is no copy");
  says(check(wrong,
             "input A: i8[1] = [100]\nlet L[]: i8 = A[0] * 2\noutput B[i<1]: i8 = "
             "A[i]\nschedule\ni = loops(B)\nunroll(i)"),
       3, "undefined there: overflow");
  says(check(wrong), 1, "wrong-value, blamed on toy:unroll");
  says(check(R"(reply |= dict(outcome="error", where="here", message="oops"))"), 1,
       "internal-error, blamed on toy:here");
  says(check("os.abort()"), 1, "crash, blamed on toy:unroll");
  says(check("print('nonsense')"), 3, "broke the protocol");
  says(check(R"(output["hex"] = "")"), 3, "do not fit its shape");
  says(tilesmith({"check", "case.tile", "--against", "./absent"}), 3, "No such file");
  says(tilesmith({"check", "case.tile", "--against", "tvn"}), 2, "Give onnxruntime, tvm");
  says(tilesmith({"fuzz", "against-step"}), 2, "--against");
  says(tilesmith({"fuzz", "graph", "--against", "./toy"}), 2, "takes no .onnx cases");
}

TEST_F(AgainstCommand, ReducesAndTriagesAFindingWithItsScript) {
  check(wrong);
  ASSERT_EQ(tilesmith({"reduce", "case.tile", "-o", "night/small.tile", "--against", "./toy"}).exit,
            0);
  EXPECT_FALSE(read_file(path("night/small.tile")).contains("parallel"));
  EXPECT_TRUE(read_file(path("night/small.py")).contains("\nprint("));
  EXPECT_TRUE(tilesmith({"triage", "night"}).out.contains("cannot be replayed here: 1"));

  write("regressions/.keep", "");
  EXPECT_EQ(tilesmith({"triage", "night", "--against", "./toy", "--promote"}).exit, 0);
  EXPECT_TRUE(std::filesystem::is_empty(path("night")));
  EXPECT_TRUE(std::filesystem::exists(path("regressions/against/toy/small.py")));
  EXPECT_TRUE(tilesmith({"triage", "regressions", "--against", "./toy"}).out.contains("known: 1"));
  write_adapter("pass");
  EXPECT_TRUE(tilesmith({"triage", "regressions", "--against", "./toy"}).out.contains("fixed: 1"));
  EXPECT_EQ(tilesmith({"triage", "regressions", "--against", "./toy", "--strict"}).exit, 1);

  tilesmith({"fuzz", "--plant", "split-division", "--first", "--seed", "1", "--out", "own"});
  EXPECT_TRUE(tilesmith({"triage", "own", "--against", "./toy", "--promote"})
                  .out.contains("found in Tilesmith itself"));
  EXPECT_FALSE(std::filesystem::is_empty(path("own/findings")));
}

TEST_F(AgainstCommand, ExcusesAWrongValueOnlyAfterAToleratedError) {
  write("m/model.onnx",
        onnx_proto("(float[1] x) => (float y) { a = Abs(x) y = Floor(a) }").SerializeAsString());
  write("m/test_data_set_0/input_0.pb", encode_onnx_tensor({"x", array_of("f32[1] = [1.999]")}));
  write("m/test_data_set_0/output_0.pb", encode_onnx_tensor({"y", array_of("f32[1] = [1]")}));
  write("toy", R"toy(#!/usr/bin/env python3
import json, os, struct, sys
def array(value):
    return dict(type="f32", shape=[1], hex=struct.pack("<f", value).hex())
hello = dict(protocol=1, name="toy", version="1", requests=["model"], variants=["plain"], undefined=[])
for line in sys.stdin:
    outputs = dict(a=array(float(os.environ["A"])), y=array(2))
    print(json.dumps(dict(hello, id=json.loads(line)["id"], outcome="done", outputs=outputs)), flush=True)
)toy");
  std::filesystem::permissions(path("toy"), std::filesystem::perms::owner_all);
  for (const auto& [a, verdict] :
       {std::pair("1.999", "blamed on toy:Floor"), std::pair("2.0", "used ONNX's tolerance"),
        std::pair("2.1", "blamed on toy:Abs")}) {
    environment["A"] = a;
    const Finished finished = tilesmith({"check", "m", "--against", "./toy"});
    EXPECT_TRUE(finished.out.contains(verdict)) << finished.out << finished.err;
  }
}

TEST_F(AgainstCommand, TvmRunsAScheduleAndSimplifies) {
  write("case.tile", R"(
input A: f32[12, 10]
let B[i<12]: f32 = sum(k<10; A[i, k])
output C[i<12]: f32 = max(B[i], 0.0)
schedule
  i = loops(C)
  a, b = split(i, [_, 4])
  compute_at(B, a)
  R = cache_read(B, A, local)
  parallel(a)
  vectorize(b)
)");
  const Finished kernel = tilesmith({"check", "case.tile", "--against", "tvm"});
  EXPECT_TRUE(kernel.out.ends_with("5 steps, 12 elements\n  on 10 of 10 sets of inputs\n"))
      << kernel.out << kernel.err;
  write("case.arith", "loops i=0:7 j=0:3\nask (i * 4 + j) // 4\n");
  EXPECT_TRUE(
      tilesmith({"check", "case.arith", "--against", "tvm"}).out.ends_with("reference: i\n"));
}

TEST_F(AgainstCommand, CampaignsRunTheTargetsThatTheAdapterTakes) {
  for (const auto& [peer, targets] : {std::pair("tvm", 3), std::pair("onnxruntime", 1)}) {
    const Finished finished =
        tilesmith({"fuzz", "--against", peer, "--cases", "20", "--jobs", "1", "--time", "10m",
                   "--seed", "1", "--first", "--out", peer, "--json"});
    ASSERT_LE(finished.exit, 1) << finished.err;
    const auto report = Json::parse(finished.out);
    EXPECT_EQ(report.at("targets").size(), targets);
    // The very first case may meet a fault of theirs.
    const Json& counters = report.at("targets").at(0).at("counters");
    EXPECT_GT(counters.value("outcome/agreed", 0) + counters.value("outcome/failed", 0), 0);
  }
}

}  // namespace
}  // namespace tilesmith::cli
