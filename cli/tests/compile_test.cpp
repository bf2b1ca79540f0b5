// `compile`, and the commands that take what it writes.

#include <fmt/core.h>

#include "cli/tests/testing.h"
#include "onnx/testing.h"
#include "runtime/npy.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

class CompileCommand : public CommandTest {
 protected:
  CompileCommand() {
    write("a.tile", R"(
seed 5
input P: i32[3] = [1, 2, 3]
input G: i32[70, 3]
const C: i32[3]
let Twice[k<3]: i32 = C[k] * 2
output B[i<70]: i32 = sum(k<3; G[i, k] * P[k] * Twice[k])
)");
    write("m.onnx", onnx_proto(R"(
      (int32[N, 2] x) => (int32 y) <int32[2, 2] w = {1, 2, 3, 4}> { h = MatMul(x, w) y = MatMul(h, w) }
      )")
                        .SerializeAsString());
    write("x.npy", encode_npy(array_of("i32[1, 2] = [1, -1]")));
  }

  Finished succeeding(const std::vector<std::string>& arguments) const {
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, 0) << finished.out << finished.err;
    return finished;
  }

  void expect_failure(const std::vector<std::string>& arguments, int exit,
                      const std::string& cause) const {
    const Finished finished = tilesmith(arguments);
    EXPECT_EQ(finished.exit, exit);
    EXPECT_TRUE(finished.err.contains(cause)) << finished.err;
  }

  /// Returns what `run` printed for the library.
  std::string expect_as_in_process(const std::string& library) const {
    succeeding({"run", "a.tile", "--output-dir", "direct"});
    const Finished finished =
        succeeding({"run", library, "--generate-inputs", "--output-dir", "exported"});
    EXPECT_EQ(text_of(read_npy(path("exported/B.npy"))), text_of(read_npy(path("direct/B.npy"))));
    return finished.out;
  }
};

TEST_F(CompileCommand, ALibraryRunsOnThePinnedAndGeneratedInputsOfItsSource) {
  const auto json = Json::parse(succeeding({"compile", "a.tile", "-o", "new/a.so", "--json"}).out);
  EXPECT_EQ(json["header"], "new/a.h");
  EXPECT_EQ(json["inputs"][1]["shape"], Json({70, 3}));
  EXPECT_TRUE(
      read_file(path("new/a.h")).contains("#define TILESMITH_A_INPUT_1 \"G\" /* i32[70, 3] */"));
  expect_as_in_process("new/a.so");
}

TEST_F(CompileCommand, AModelsLibraryIsRunAndTimed) {
  succeeding({"compile", "m.onnx", "--shape", "x=1,2", "-o", "m.so"});
  succeeding({"run", "m.so", "--input", "x=x.npy"});
  EXPECT_EQ(text_of(read_npy(path("y.npy"))), "i32[1, 2] = [-8, -12]");
  EXPECT_GT(Json::parse(succeeding({"bench", "m.so", "--time", "10ms", "--json"}).out)["median_ms"],
            0);

  write("wide.npy", encode_npy(array_of("i32[1, 3] = [1, 2, 3]")));
  expect_failure({"run", "m.so", "--input", "x=wide.npy"}, 2,
                 "is i32[1, 2], but wide.npy holds i32[1, 3]");
  expect_failure({"run", "m.so", "--target", "cuda"}, 2, "fixed when it was compiled");
  expect_failure({"bench", "m.so", "--profile"}, 2, "--profile needs");
  expect_failure({"show", "m.so"}, 2, "is compiled already");
}

TEST_F(CompileCommand, ASlowLinkIsReported) {
  write("slow/clang++-22", "#!/bin/sh\nsleep 2\nPATH=${PATH#*:} exec clang++-22 \"$@\"\n");
  std::filesystem::permissions(path("slow/clang++-22"), std::filesystem::perms::owner_all);
  environment["PATH"] = path("slow") + ":" + std::getenv("PATH");
  EXPECT_TRUE(succeeding({"compile", "a.tile", "-o", "a.so"}).err.contains("s] linking"));
}

TEST_F(CompileCommand, BadInputWritesNothing) {
  write("refused.tile", read_file(path("a.tile")) + "schedule\n  i, k = loops(B)\n  parallel(k)\n");
  write("folder.h/file", "");
  expect_failure({"compile", "refused.tile", "-o", "a.so"}, 2, "[parallel.reduction]");
  expect_failure({"compile", "a.tile", "-o", "a.tile"}, 2, "ends in .so");
  expect_failure({"compile", "a.tile", "-o", "folder.so"}, 2,
                 "cannot write folder.h: it is a folder");
  expect_failure({"compile", "a.tile", "-o", "a.tile/a.so"}, 2,
                 "cannot write a.tile/a.so: Not a directory");
  expect_failure({"compile", "a.tile", "-o", "a.so", "--cpu", "z80"}, 2, "x86-64-v3");
  expect_failure({"compile", "a.tile", "-o", "a.so", "--target", "opencl", "--sanitize"}, 2,
                 "for a CPU");
  for (const char* name : {"a.so", "a.h", "folder.so"})
    EXPECT_FALSE(std::filesystem::exists(path(name)));
}

TEST_F(CompileCommand, TheScheduleAndTheInstructionsFollowTheCpu) {
  write("product.tile", R"(
input A: f32[64, 64]
output B[i<64, j<64]: f32 = sum(k<64; A[i, k] * A[k, j])
)");
  const auto shown = [&](const char* cpu, const char* stage) {
    return succeeding({"show", "product.tile", "--cpu", cpu, "--stage", stage}).out;
  };
  EXPECT_NE(shown("x86-64", "tile"), shown("x86-64-v4", "tile"));
  EXPECT_FALSE(shown("x86-64", "asm").contains("%ymm"));
  EXPECT_TRUE(shown("x86-64-v3", "asm").contains("%ymm"));
  EXPECT_TRUE(shown("x86-64-v4", "asm").contains("%zmm"));
  EXPECT_TRUE(shown("aarch64", "asm").contains(".4s"));
}

TEST_F(CompileCommand, CheckRunsAnExportOnlyWhenAsked) {
  const std::string model = TILESMITH_SOURCE_DIR "/regressions/onnx/softmax-11-flattens";
  EXPECT_FALSE(succeeding({"check", model}).out.contains(", export;"));
  EXPECT_TRUE(succeeding({"check", model, "--export"}).out.contains(", export;"));
  EXPECT_TRUE(succeeding({"check", "a.tile", "--export"}).out.contains("skipped: export"));
  environment["PATH"] = "nowhere";
  EXPECT_TRUE(
      succeeding({"check", model, "--export"}).out.contains("skipped: export: exporting needs"));
}

TEST_F(CompileCommand, AnOpenClLibraryRunsOnADevice) {
  succeeding({"compile", "a.tile", "--target", "opencl", "-o", "a.so"});
  const Finished direct = tilesmith({"run", "a.tile", "--target", "opencl"});
  if (direct.exit == 3) GTEST_SKIP() << direct.err;
  EXPECT_TRUE(expect_as_in_process("a.so").contains("Ran on "));
  environment["TILESMITH_OPENCL"] = "gone.so";
  expect_failure({"run", "a.so", "--generate-inputs"}, 3, "gone.so cannot be loaded");
}

TEST_F(CompileCommand, ACudaLibraryNeedsTheDriverAndNoNvrtc) {
  environment["TILESMITH_NVRTC"] = environment["TILESMITH_CUDA_DRIVER"] = TILESMITH_STAND_IN_DRIVER;
  succeeding({"compile", "a.tile", "--target", "cuda", "-o", "ptx.so"});
  succeeding({"compile", "a.tile", "--target", "cuda:sm_87", "-o", "cubin.so"});
  succeeding({"compile", "a.tile", "--target", "cuda:sm_90", "-o", "later.so"});
  write("wide.tile",
        "input A: f32[600]\noutput B[i<600]: f32 = A[i]\nschedule\n  i = loops(B)\n  bind(i, "
        "threadIdx.x)\n");
  succeeding({"compile", "wide.tile", "--target", "cuda", "-o", "wide.so"});

  environment["TILESMITH_NVRTC"] = "gone.so";
  EXPECT_TRUE(expect_as_in_process("ptx.so").contains("Ran on Stand-in GPU"));
  expect_as_in_process("cubin.so");
  expect_failure({"run", "later.so", "--generate-inputs"}, 3,
                 "for sm_90 or later, and this GPU is sm_87");
  expect_failure({"run", "wide.so", "--generate-inputs"}, 3,
                 "needs 600 threads a block, but Stand-in GPU has 512");
  expect_failure({"compile", "a.tile", "--target", "cuda", "-o", "a.so"}, 3,
                 "gone.so cannot be loaded");
  environment["STAND_IN_FAIL"] = "cuModuleLoadData=222";
  expect_failure({"run", "ptx.so", "--generate-inputs"}, 3, "The driver is older");
  environment["TILESMITH_CUDA_DRIVER"] = "gone.so";
  expect_failure({"run", "ptx.so", "--generate-inputs"}, 3, "NVIDIA's driver");
}

TEST_F(CompileCommand, ABroadcastConstStaysSmall) {
  write("b.tile", R"(
input X: f32[2048, 2048]
const B: f32[2048]
let Wide[i<2048, j<2048]: f32 = B[j] * 2.0
output Y[i<2048, j<2048]: f32 = X[i, j] + Wide[i, j])");
  std::string bias = "1";
  for (int n = 1; n < 2048; ++n) bias += "," + std::to_string(n);
  write("b.onnx",
        onnx_proto(
            "(float[2048, 2048] x) => (float y) <int64[2] s = {2048, 2048}, float[2048] b = {" +
            bias + "}> { e = Expand(b, s) n = Neg(e) y = Add(x, n) }")
            .SerializeAsString());
  for (const char* file : {"b.tile", "b.onnx"}) {
    succeeding({"compile", file, "-o", "b.so"});
    EXPECT_LT(std::filesystem::file_size(path("b.so")), 2'000'000U) << file;
  }
}

TEST_F(CompileCommand, TiedWeightsAreStoredOnce) {
  onnx::ModelProto model = onnx_proto(R"((int64[4] ids) => (float y) <float[1] w = {0}> {
      h = Gather(w, ids) t = Transpose(w) y = MatMul(h, t) })");
  onnx::TensorProto& weights = *model.mutable_graph()->mutable_initializer(0);
  weights.set_dims(0, 4096);
  weights.add_dims(256);
  for (int n = 1; n < 4096 * 256; ++n) weights.add_float_data(static_cast<float>(n % 17));
  write("t.onnx", model.SerializeAsString());
  succeeding({"compile", "t.onnx", "-o", "t.so"});
  EXPECT_LT(std::filesystem::file_size(path("t.so")), 1.5 * 4096 * 256 * sizeof(float));
}

TEST_F(CompileCommand, AKernelInSeveralFunctionsIsRight) {
  std::string text = "input T0: i32[2048]\n";
  for (int n = 1; n <= 100; ++n)
    text += fmt::format("output T{}[i<2048]: i32 = T{}[2047 - i] + i32(i)\n", n, n - 1);
  write("long.tile", text);
  EXPECT_TRUE(succeeding({"show", "long.tile", "--stage", "llvm"}).out.contains("@part"));
  succeeding({"check", "long.tile"});
}

}  // namespace
}  // namespace tilesmith::cli
