// `If`, `Loop` and `Scan`, each compiled once and run on several inputs.

#include <memory>
#include <string>
#include <vector>

#include "onnx/testing.h"
#include "runtime/gpu/host.h"

namespace tilesmith {
namespace {

/// It runs on the CPU, and as CUDA code on the host.
class CompiledFlow {
 public:
  explicit CompiledFlow(const std::string& graph, int opset = 17)
      : model_(import_model(onnx_model(graph, opset))), parts_(optimize(model_)) {
    executables_.emplace_back(model_, parts_.calls, compile_tasks(parts_.tasks), pool_);
    executables_.emplace_back(
        model_, parts_.calls,
        compile_tasks(parts_.tasks, compile_options(parse_target("cuda:sm_80"), native_cpu())),
        *device_);
  }

  /// The outputs as text, or the error. `inputs` are in the model's order.
  std::string operator()(const std::vector<std::string>& inputs) {
    Arrays given;
    for (const Port& port : model_.inputs) given.emplace(port.name, array_of(inputs[given.size()]));
    std::vector<std::string> results;
    for (Executable& executable : executables_) {
      std::string& text = results.emplace_back();
      try {
        const Arrays& outputs = executable.run(given);
        for (const Port& port : model_.outputs)
          text += (text.empty() ? "" : "; ") + text_of(outputs.at(port.name));
      } catch (const InputError& error) {
        text = error.what();
      }
    }
    EXPECT_EQ(results[0], results[1]);
    return results[0];
  }

  size_t calls() const { return parts_.calls.size(); }

 private:
  Model model_;
  Partition parts_;
  ThreadPool pool_{1};
  std::shared_ptr<Device> device_ = open_host_device(HostBuild::Fast);
  std::vector<Executable> executables_;
};

TEST(Branches, OnlyTheOneTakenChecksItsIndicesAndSizes) {
  CompiledFlow run(R"((bool c, int32[n] x, int32[m] z, int64[1] i) => (int32 y) {
    y = If <then_branch = t () => (int32 a) { a = Gather(x, i) },
            else_branch = e () => (int32 b) { b = Add(x, z) }> (c) })");
  const std::string x = "i32[2] = [5, 6]";
  EXPECT_EQ(run({"bool[] = [true]", x, "i32[3] = [1, 2, 3]", "i64[1] = [1]"}), "i32[1] = [6]");
  EXPECT_EQ(run({"bool[] = [false]", x, x, "i64[1] = [9]"}), "i32[2] = [10, 12]");
  EXPECT_TRUE(run({"bool[] = [true]", x, x, "i64[1] = [9]"}).contains("the index 9 is out"));
  EXPECT_TRUE(
      run({"bool[] = [false]", x, "i32[3] = [1, 2, 3]", "i64[1] = [1]"}).contains("must be"));
}

TEST(Branches, EqualNodesInBothAreNotMerged) {
  CompiledFlow run(R"((bool c, int32[2] x) => (int32 y) {
    r = If <then_branch = t () => (int32 a) { p = Mul(x, x) a = Neg(p) },
            else_branch = e () => (int32 b) { q = Mul(x, x) b = Add(q, x) }> (c)
    s = Mul(x, x)
    y = Sub(r, s) })");
  EXPECT_EQ(run({"bool[] = [false]", "i32[2] = [2, 3]"}), "i32[2] = [2, 3]");
  EXPECT_EQ(run({"bool[] = [true]", "i32[2] = [4, 5]"}), "i32[2] = [-32, -50]");
}

TEST(Branches, ThoseOfDifferentRanksMustBeDecidedWhenCompiling) {
  const std::string branches = R"(
    y = If <then_branch = t () => (int32 a) { a = Squeeze(x, one) },
            else_branch = e () => (int32 b) { b = Identity(x) }> (c) })";
  const std::string one = "one = Constant <value = int64[1] {1}> ()\n";
  CompiledFlow run("(int32[n, k] x) => (int32 y) {" + one +
                   "s = Shape <start = 1> (x) c = Equal(s, one)" + branches);
  EXPECT_EQ(run({"i32[2, 1] = [4, 5]"}), "i32[2] = [4, 5]");
  EXPECT_TRUE(input_error_of([&] {
                import_model(onnx_model("(bool c, int32[2, 1] x) => (int32 y) {" + one + branches));
              }).contains("its branches give i32[2] and i32[2, 1]"));
}

TEST(Loops, CarryValuesThatGrowAndStackRows) {
  CompiledFlow run(
      R"((int64 m, bool go, int64[1] x, int64 end) => (int64 all, int64 last, int64 rows) {
    all, last, rows = Loop <body = b (int64 i, bool c, int64[k] grown, int64[1] v)
                                   => (bool on, int64 longer, int64 twice, int64 row) {
      twice = Add(v, v)
      longer = Concat <axis = 0> (grown, twice)
      row = Add(v, i)
      on = Less(i, end) }> (m, go, x, x) })");
  const auto with = [&](const std::string& m, const std::string& go, const std::string& end) {
    return run(
        {"i64[] = [" + m + "]", "bool[] = [" + go + "]", "i64[1] = [3]", "i64[] = [" + end + "]"});
  };
  const std::string no_trips = "i64[1] = [3]; i64[1] = [3]; i64[0, 1] = []";
  EXPECT_EQ(with("3", "true", "9"),
            "i64[4] = [3, 6, 12, 24]; i64[1] = [24]; i64[3, 1] = [3, 7, 14]");
  EXPECT_EQ(with("0", "true", "9"), no_trips);
  EXPECT_EQ(with("9", "true", "1"), "i64[3] = [3, 6, 12]; i64[1] = [12]; i64[2, 1] = [3, 7]");
  EXPECT_EQ(with("9", "false", "9"), no_trips);
}

TEST(Loops, NestAndAreNeverUnrolled) {
  CompiledFlow run(R"((int64 x) => (int64 y) {
    m = Constant <value = int64 {100}> ()
    go = Constant <value = bool {1}> ()
    step = Mul(x, x)
    y = Loop <body = outer (int64 i, bool c, int64 a) => (bool c, int64 b) {
      b = Loop <body = inner (int64 j, bool d, int64 p) => (bool d, int64 q) {
        q = Add(p, step) }> (i, go, a) }> (m, go, x) })");
  EXPECT_EQ(run({"i64[] = [2]"}), "i64[] = [19802]");
  EXPECT_LT(run.calls(), 20);
}

TEST(Loops, RowsMustAgreeInShape) {
  CompiledFlow run(R"((int64 m, bool go, int64 scale) => (int64 rows) {
    one = Constant <value = int64 {1}> ()
    three = Constant <value = int64 {3}> ()
    rows = Loop <body = b (int64 i, bool c) => (bool c, int64 row) {
      more = Mul(i, scale)
      end = Add(more, three)
      row = Range(one, end, one) }> (m, go) })");
  const std::string go = "bool[] = [true]";
  EXPECT_TRUE(run({"i64[] = [2]", go, "i64[] = [1]"}).contains("the same shape in every trip"));
  EXPECT_EQ(run({"i64[] = [2]", go, "i64[] = [0]"}), "i64[2, 2] = [1, 2, 1, 2]");
  EXPECT_EQ(run({"i64[] = [0]", go, "i64[] = [0]"}), "i64[0, 0] = []");
}

TEST(Loops, AScanWalksAndStacksAlongAnyAxisInEitherDirection) {
  CompiledFlow run(R"((int32[2] s, int32[2, n] x) => (int32 last, int32 sums) {
    last, sums = Scan <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                       scan_output_axes = [-1], scan_output_directions = [1],
      body = b (int32[2] a, int32[2] e) => (int32 t, int32 t) { t = Add(a, e) }> (s, x) })");
  EXPECT_EQ(run({"i32[2] = [0, 100]", "i32[2, 3] = [1, 2, 3, 4, 5, 6]"}),
            "i32[2] = [6, 115]; i32[2, 3] = [6, 5, 3, 115, 111, 106]");
  EXPECT_EQ(run({"i32[2] = [0, 100]", "i32[2, 1] = [1, 2]"}),
            "i32[2] = [1, 102]; i32[2, 1] = [1, 102]");
}

TEST(Loops, EachTripDrawsItsOwnNumbers) {
  for (const std::string draw : {
           "u = RandomUniform<shape = [64], seed = 1.0>()",
           "r = Constant<value_float = 0.5>() u = Dropout(x, r, c)",
       }) {
    // Of the nine rows that two nested loops draw, it counts the ordered pairs that differ.
    CompiledFlow run(R"((int64 m, float[64] x) => (float distinct) {
      all = Loop <body = o (int64 i, bool b) => (bool b, float rows) {
        rows = Loop <body = n (int64 j, bool c) => (bool c, float u) { )" +
                     draw + R"( }> (m, b) }> (m)
      s = Constant<value_ints = [-1, 1, 64]>() p = Reshape(all, s) q = Transpose<perm = [1, 0, 2]>(p)
      d = Sub(p, q) far = ReduceL1<axes = [2], keepdims = 0>(d) apart = Sign(far)
      distinct = ReduceSum<keepdims = 0>(apart) })");
    std::string ones = "f32[64] = [1";
    for (int k = 1; k < 64; ++k) ones += ", 1";
    EXPECT_EQ(run({"i64[] = [3]", ones + "]"}), "f32[] = [72.0]") << draw;
  }
}

TEST(Loops, AScanOfOpset8HasALengthForEachEntry) {
  CompiledFlow run(R"((int64[2] lengths, int32[2] s, int32[2, 3] x) => (int32 last, int32 sums) {
    last, sums = Scan <num_scan_inputs = 1, directions = [1],
      body = b (int32 a, int32 e) => (int32 t, int32 t) { t = Add(a, e) }> (lengths, s, x) })",
                   8);
  const std::string x = "i32[2, 3] = [1, 2, 3, 4, 5, 6]";
  EXPECT_EQ(run({"i64[2] = [3, 2]", "i32[2] = [0, 100]", x}),
            "i32[2] = [6, 109]; i32[2, 3] = [3, 5, 6, 105, 109, 0]");
  EXPECT_TRUE(run({"i64[2] = [3, 4]", "i32[2] = [0, 100]", x}).contains("outside its range 0:3"));
}

}  // namespace
}  // namespace tilesmith
