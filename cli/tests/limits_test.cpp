#include "ir/limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/tests/testing.h"
#include "ir/text/syntax.h"
#include "onnx/file.h"
#include "support/text/encoding.h"

namespace tilesmith::cli {
namespace {

struct Limits : CommandTest {
  /// `{0}` is each one's number, and `{1}` the next.
  static std::string repeated(std::string_view pattern, size_t count) {
    std::string text;
    for (size_t n = 0; n < count; ++n) text += fmt::format(fmt::runtime(pattern), n, n + 1);
    return text;
  }

  /// With all the memory that there is, and under `ulimit -v`.
  void expect_run(const std::string& file, int exit, std::string_view message) const {
    for (const char* limit : {"unlimited", "1500000"}) {
      // The sanitizer's shadow memory needs terabytes of addresses.
      if (__has_feature(address_sanitizer) && limit[0] != 'u') continue;
      const Finished finished =
          shell({"sh", "-c", R"(ulimit -v $0 && exec "$@")", limit, TILESMITH_BINARY, "run", file});
      EXPECT_EQ(finished.exit, exit) << limit << ": " << finished.err;
      EXPECT_TRUE(finished.err.contains(message)) << limit << ": " << finished.err;
    }
  }

  void expect_text(const std::string& text, int exit, std::string_view message = {}) const {
    write("a.tile", text);
    expect_run("a.tile", exit, message);
  }
};

TEST_F(Limits, OnText) {
  write("huge.tile", "");
  std::filesystem::resize_file(path("huge.tile"), max_text_bytes + 1);
  expect_run("huge.tile", 2, "the limit is 64 MiB");
  expect_run("/dev/zero", 2, "the limit is 64 MiB");
  const std::string start = "input A: i32[]\noutput B[]: i32 = ";
  expect_text(start + repeated("(", max_nesting + 1) + "1" + repeated(")", max_nesting + 1), 2,
              "nests more than");
  expect_text(start + repeated("A[] + ", max_expression_depth) + "1", 2, "operations deep");
  expect_text(start + repeated("A[] + ", max_expression_depth - 2) + "1", 0);
  expect_text("output B[" + repeated("i{0}<1,", max_rank) + "]: i8 = 1", 0);
  expect_text("output B[" + repeated("i{0}<1,", max_rank + 1) + "]: i8 = 1", 2,
              "the limit is 64 axes");
  expect_text(repeated("output B{0}[]: i8 = 1\n", max_tensors + 1), 2, "the limit is 4096 tensors");
  expect_text(start + "1\nschedule\n" + repeated("loops(B)\n", max_steps + 1), 2, "100000 steps");
}

TEST_F(Limits, OnWhatStepsMultiply) {
  const std::string start = "output B[i<1024, j<1024]: i32 = i32(i)\nschedule\ni, j = loops(B)\n";
  expect_text(start + "split(j, [" + repeated("1,", max_loop_depth) + "_])", 2, "nest more than");
  expect_text(start + "split(j, [" + repeated("1,", max_list_items) + "_])", 2, "items in a list");
  expect_text(start + repeated("loop_partition(j, [", 1) + repeated("1,", 200) +
                  "_])\nloop_partition(i, [" + repeated("1,", 200) + "_])",
              2, "stages [step.too_large]");
  expect_text("input T0: i32[64]\n" +
                  repeated("let T{1}[i<64]: i32 = T{0}[(i + 1) % 64] + T{0}[i * 3 % 64]\n", 30) +
                  "output B[]: i32 = T30[0]\nschedule\n" + repeated("compute_inline(T{1})\n", 30),
              2, "operations [step.too_large]");
  expect_text(start + repeated("cache_write(B, global)\n", max_stages + 1), 2, "steps make stages");
  expect_text(start + "unroll(i)\nunroll(j)", 0);
}

TEST_F(Limits, OnMemory) {
  expect_text("output B[i<1000000, j<1000000, k<1000000]: i8 = 1", 2, "2^48 elements");
  expect_text(repeated("input A{0}: f64[1000000000]\n", 2000) + "output B[]: i8 = 1", 3,
              "not enough memory");
}

TEST_F(Limits, ACampaignUnderUlimitFindsNothingFalse) {
  if (__has_feature(address_sanitizer)) GTEST_SKIP() << "the sanitizer needs more addresses";
  const Finished finished =
      shell({"sh", "-c", R"(ulimit -v 1000000 && exec "$0" "$@")", TILESMITH_BINARY, "fuzz",
             "schedule", "--cases", "150", "--jobs", "1", "--seed", "1", "--empty-corpus"});
  EXPECT_EQ(finished.exit, 0) << finished.out << finished.err;
}

TEST_F(Limits, CodeGrowsInStepWithParallelStages) {
  const auto size_for = [&](size_t stages) {
    write("a.tile", "input T0: i32[64]\n" +
                        repeated("output T{1}[i<64]: i32 = T{0}[63 - i] + 1\n", stages) +
                        "schedule\n" + repeated("i = loops(T{1})\nparallel(i)\n", stages));
    const Finished shown = tilesmith({"show", "a.tile", "--stage", "llvm"});
    EXPECT_EQ(shown.exit, 0) << shown.err;
    return std::ranges::count(shown.out, '\n');
  };
  EXPECT_LT(size_for(100), 11 * size_for(10));
}

TEST_F(Limits, OnModels) {
  const OnnxNode node = {.op = "Relu", .inputs = {"x"}, .outputs = {"y"}};
  write("a.onnx", encode_onnx({.opset = 17, .nodes = std::vector(max_graph_nodes + 1, node)}));
  expect_run("a.onnx", 2, "nodes, and the limit is");
  std::filesystem::resize_file(path("a.onnx"), size_t{3} << 30U);
  expect_run("a.onnx", 2, "the limit is 2048 MiB");
}

}  // namespace
}  // namespace tilesmith::cli
