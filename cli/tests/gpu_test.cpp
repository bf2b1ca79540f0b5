#include <fmt/core.h>

#include <regex>

#include "cli/tests/testing.h"
#include "support/json.h"

namespace tilesmith::cli {
namespace {

const std::string tiled_product =
    TILESMITH_SOURCE_DIR "/regressions/gpu/barrier-across-iterations.tile";

class WithoutAGpu : public CommandTest {
 protected:
  WithoutAGpu() { environment["TILESMITH_CUDA_DRIVER"] = "no-such-driver.so"; }
};

TEST_F(WithoutAGpu, CheckAndRunUseTheHostAndSaySo) {
  const Finished checked = tilesmith({"check", tiled_product});
  EXPECT_EQ(checked.exit, 0) << checked.out;
  EXPECT_TRUE(checked.out.contains("host run;")) << checked.out;
  EXPECT_TRUE(checked.out.contains("skipped: GPU: no-such-driver.so cannot be loaded"));

  const Finished ran = tilesmith({"run", tiled_product});
  EXPECT_EQ(ran.exit, 0);
  EXPECT_TRUE(ran.err.contains("runs on the host"));
  EXPECT_TRUE(std::filesystem::exists(path("C.npy")));
}

TEST_F(WithoutAGpu, NothingIsTimedAndNoLimitsAreMadeUp) {
  EXPECT_EQ(tilesmith({"bench", tiled_product}).exit, 3);
  EXPECT_EQ(tilesmith({"check", tiled_product, "--target", "cuda:native"}).exit, 3);
}

TEST_F(WithoutAGpu, WhatIsMissingIsSkippedAndNotPassed) {
  environment["TILESMITH_NVRTC"] = environment["TILESMITH_OCLGRIND"] =
      environment["TILESMITH_OPENCL"] = "gone.so";
  const Finished cuda = tilesmith({"check", tiled_product});
  EXPECT_TRUE(cuda.out.contains("ok: reference, simulator, host run;")) << cuda.out;
  EXPECT_TRUE(cuda.out.contains("skipped: NVRTC"));
  const Finished opencl = tilesmith({"check", tiled_product, "--target", "opencl", "--json"});
  EXPECT_TRUE(
      opencl.out.contains(R"("oracles":["reference","simulator"],"skipped":[{"oracle":"Oclgrind")"))
      << opencl.out;
  EXPECT_EQ(tilesmith({"run", tiled_product, "--target", "opencl"}).exit, 3);
}

TEST_F(WithoutAGpu, AnUnknownModelIsBadInput) {
  const Finished finished = tilesmith({"check", tiled_product, "--target", "cuda:sm_1"});
  EXPECT_EQ(finished.exit, 2);
  EXPECT_TRUE(finished.err.contains("sm_87"));
}

TEST_F(WithoutAGpu, ShowPrintsEitherLanguage) {
  EXPECT_TRUE(
      tilesmith({"show", tiled_product, "--stage", "cuda"}).out.contains("__syncthreads();"));
  EXPECT_TRUE(
      tilesmith({"show", tiled_product, "--stage", "opencl"}).out.contains("barrier(CLK_LOCAL"));
  EXPECT_EQ(tilesmith({"show", tiled_product, "--stage", "llvm"}).exit, 2);
}

TEST_F(WithoutAGpu, OclgrindAgreesWithTheSimulatorOnPlantedBarriers) {
  if (tilesmith({"check", tiled_product, "--target", "opencl"}).out.contains("skipped: Oclgrind"))
    GTEST_SKIP() << "no Oclgrind";
  for (const auto& [plant, kind] : {std::pair{"missing-barrier", "race"},
                                    {"missing-loop-barrier", "race"},
                                    {"guarded-barrier", "divergence"}}) {
    const Finished finished = tilesmith({"check", tiled_product, "--plant", plant});
    EXPECT_EQ(finished.exit, 1);
    EXPECT_TRUE(finished.out.contains(fmt::format(": {}: ", kind))) << finished.out;
    EXPECT_TRUE(finished.out.contains("Oclgrind agrees")) << finished.out;
    EXPECT_TRUE(finished.out.contains("blame: place-barriers"));
  }
}

TEST_F(WithoutAGpu, AModelRunsThroughBothLanguages) {
  const std::string models = TILESMITH_SOURCE_DIR "/regressions/onnx/softmax-11-flattens";
  EXPECT_TRUE(tilesmith({"check", models, "--target", "cuda"})
                  .out.contains("host run, reference, stored outputs"));
  const Finished opencl = tilesmith({"check", models, "--target", "opencl"});
  if (opencl.exit == 3) GTEST_SKIP() << opencl.err;
  EXPECT_EQ(opencl.exit, 0) << opencl.out;
}

class WithNvrtc : public WithoutAGpu {
 protected:
  void SetUp() override {
    const Finished shown = tilesmith({"show", tiled_product, "--stage", "ptx"});
    if (shown.exit == 3) GTEST_SKIP() << shown.err;
    ASSERT_TRUE(shown.out.contains(".visible .entry launch_0")) << shown.err;
  }
};

TEST_F(WithNvrtc, CheckSeesALoadThatItMovedAboveABarrier) {
  const std::string file =
      TILESMITH_SOURCE_DIR "/regressions/values/output-read-after-a-barrier.tile";
  EXPECT_TRUE(tilesmith({"check", file}).out.contains("NVRTC, PTX"));
  const Finished planted = tilesmith({"check", file, "--plant", "restricted-outputs"});
  EXPECT_EQ(planted.exit, 1);
  EXPECT_TRUE(planted.out.contains("PTX: S[0] is read before it is written")) << planted.out;
}

TEST_F(WithNvrtc, BenchCountsFromASampleOfTheBlocks) {
  write("copy.tile", "input A: f32[262144]\noutput B[i<131072]: f32 = A[2 * i]\n");
  EXPECT_EQ(tilesmith({"bench", "copy.tile", "--simulate"}).exit, 2);
  const Finished counted =
      tilesmith({"bench", "copy.tile", "--simulate", "--target", "cuda:sm_80", "--json"});
  const Json kernel = parse_json(counted.out).at("kernels").at(0);
  EXPECT_LT(kernel.at("sampled_blocks").get<int>(), kernel.at("blocks").get<int>());
  EXPECT_EQ(kernel.at("global_sectors"), (262144 + 131072) / 8);
  EXPECT_EQ(kernel.at("least_global_sectors"), 2 * 131072 / 8);
  EXPECT_GT(kernel.at("registers").get<int>(), 0);
  EXPECT_EQ(kernel.at("spilled_bytes"), 0);
}

class StandInDriver : public CommandTest {
 protected:
  StandInDriver() {
    environment = {{"TILESMITH_CUDA_DRIVER", TILESMITH_STAND_IN_DRIVER},
                   {"TILESMITH_NVRTC", TILESMITH_STAND_IN_DRIVER},
                   {"STAND_IN_LOG", path("calls")}};
    write("copy.tile", "target cuda\ninput A: f32[600]\noutput B[i<600]: f32 = A[i]\n");
  }

  /// Since the last time that this was asked, without those that only ask about the device.
  std::string calls() const {
    const std::string all = read_file(path("calls"));
    write("calls", "");
    return std::regex_replace(
        std::regex_replace(all, std::regex("(cuDeviceGet|nvrtcGet|cuCtxSetCurrent).*\n"), ""),
        std::regex("\n"), " ");
  }
};

TEST_F(StandInDriver, ARunMakesItsCallsInOrderAndFreesAllThatItTook) {
  const Finished finished = tilesmith({"run", "copy.tile"});
  EXPECT_TRUE(finished.out.contains("Ran on Stand-in GPU")) << finished.err;
  EXPECT_EQ(calls(),
            "cuInit cuDevicePrimaryCtxRetain nvrtcCreateProgram nvrtcCompileProgram "
            "nvrtcDestroyProgram cuModuleLoadData cuMemAlloc_v2 cuMemAlloc_v2 cuMemAlloc_v2 "
            "cuCtxSynchronize cuMemcpyHtoD_v2 cuModuleGetFunction cuLaunchKernel cuCtxSynchronize "
            "cuMemcpyDtoH_v2 cuMemFree_v2 cuMemFree_v2 cuMemFree_v2 cuModuleUnload "
            "cuDevicePrimaryCtxRelease_v2 ");
}

TEST_F(StandInDriver, TheDeviceIsOneMoreOracleAndCanBeTimed) {
  EXPECT_TRUE(tilesmith({"check", tiled_product}).out.contains("host run, Stand-in GPU;"));
  EXPECT_TRUE(
      tilesmith({"bench", "copy.tile", "--time", "10ms"}).out.contains("by the device's clock"));
  EXPECT_TRUE(calls().contains(
      "cuEventRecord cuLaunchKernel cuEventRecord cuCtxSynchronize cuEventElapsedTime"));
}

TEST_F(StandInDriver, TheNativeTargetHasTheLimitsOfTheDevice) {
  write("wide.tile",
        read_file(path("copy.tile")) + "schedule\n  i = loops(B)\n  bind(i, threadIdx.x)\n");
  EXPECT_TRUE(tilesmith({"run", "wide.tile", "--target", "cuda:native"})
                  .err.contains("needs 600 threads along threadIdx.x, but cuda:native has 512"));
  EXPECT_EQ(tilesmith({"run", "wide.tile"}).exit, 3);
  EXPECT_TRUE(
      tilesmith({"check", "wide.tile"}).out.contains("skipped: Stand-in GPU: a kernel needs 600"));
}

TEST_F(StandInDriver, MuchSharedMemoryIsAskedForBeforeTheLaunch) {
  write("big.tile", R"(target cuda:native
    input A: f32[2, 16000]
    let B[r<2, i<16000]: f32 = A[r, i]
    output C[r<2]: f32 = maximum(k<16000; B[r, k])
    schedule
      r, _ = loops(C)
      compute_at(B, r)
      set_scope(B, shared))");
  EXPECT_TRUE(tilesmith({"check", "big.tile"}).out.contains("Stand-in GPU; 20 elements"));
  EXPECT_TRUE(calls().contains("cuFuncSetAttribute cuLaunchKernel"));
}

TEST_F(StandInDriver, EveryCallThatFailsIsNamed) {
  for (const char* function :
       {"cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute", "cuCtxSetCurrent",
        "cuMemAlloc_v2", "cuModuleLoadData", "cuMemcpyHtoD_v2", "cuModuleGetFunction",
        "cuLaunchKernel", "cuCtxSynchronize", "cuMemcpyDtoH_v2", "nvrtcCreateProgram",
        "nvrtcGetCUBIN"}) {
    environment["STAND_IN_FAIL"] = fmt::format("{}=1", function);
    environment["TMPDIR"] = path("");
    const Finished finished = tilesmith({"run", "copy.tile"});
    EXPECT_EQ(finished.exit, 70) << function;
    EXPECT_TRUE(finished.err.contains(fmt::format("{} failed", function))) << finished.err;
    EXPECT_FALSE(std::filesystem::exists(path("B.npy")));
  }
}

TEST_F(StandInDriver, AFailureToFreeShowsAtTheNextCall) {
  environment["STAND_IN_FAIL"] = "cuMemFree_v2=1";
  EXPECT_TRUE(tilesmith({"check", "copy.tile"}).out.contains("cuMemFree_v2 failed"));
}

TEST_F(StandInDriver, WhatTheMachineLacksIsNoFinding) {
  for (const auto& [failure, words] : {std::pair{"cuInit=100", "CUDA_ERROR_NO_DEVICE"},
                                       {"cuDevicePrimaryCtxRetain=2", "cannot be used"},
                                       {"cuMemAlloc_v2=2", "CUDA_ERROR_OUT_OF_MEMORY"},
                                       {"cuModuleLoadData=221", "cannot compile PTX"},
                                       {"cuModuleLoadData=223", "cannot compile PTX"},
                                       {"cuLaunchKernel=701", "more registers"},
                                       {"cuLaunchKernel=802", "error 802"}}) {
    environment["STAND_IN_FAIL"] = failure;
    const Finished finished = tilesmith({"bench", "copy.tile"});
    EXPECT_EQ(finished.exit, 3);
    EXPECT_TRUE(finished.err.contains(words)) << finished.err;
  }
}

TEST_F(StandInDriver, ACubinThatDoesNotFitGivesWayToPtx) {
  environment["STAND_IN_FAIL"] = "cuModuleLoadData=209";
  EXPECT_EQ(tilesmith({"run", "copy.tile"}).exit, 3);
  EXPECT_TRUE(calls().contains("cuModuleLoadData cuModuleLoadData"));
}

TEST_F(StandInDriver, AFaultOnTheDeviceCostsOneCase) {
  environment["STAND_IN_FAIL"] = "cuLaunchKernel=700";
  write("refused.tile",
        read_file(path("copy.tile")) + "schedule\n  i = loops(B)\n  parallel(i)\nexpect refused\n");
  const Finished finished = tilesmith({"check", "copy.tile", "refused.tile"});
  EXPECT_TRUE(finished.out.contains(
      "crash: Stand-in GPU: cuLaunchKernel failed: CUDA_ERROR_ILLEGAL_ADDRESS"))
      << finished.out;
  EXPECT_TRUE(finished.out.ends_with("1 passed, 1 failed, 0 could not be checked\n"));
}

class Bundle : public CommandTest {
 protected:
  /// Builds it with nvcc, and runs it on the stand-in.
  int build_and_run() {
    environment["ARCH"] = "sm_87";
    environment["LD_LIBRARY_PATH"] = std::filesystem::path(TILESMITH_STAND_IN_DRIVER).parent_path();
    return shell({"bundle/run.sh"}).exit;
  }
};

TEST_F(Bundle, BuildsWithNvccAndItsResultsAreJudged) {
  ASSERT_EQ(
      tilesmith({"gpu-bundle", tiled_product, "--cases", "5", "--seed", "1", "-o", "bundle"}).exit,
      0);
  EXPECT_TRUE(tilesmith({"gpu-bundle", "--read", "bundle"}).err.contains("has no results.txt"));
  const int built = build_and_run();
  if (built == 3) GTEST_SKIP() << "no nvcc";
  ASSERT_EQ(built, 0) << read_file(path(".err"));
  EXPECT_TRUE(tilesmith({"gpu-bundle", "--read", "bundle"})
                  .out.starts_with("6 passed and 0 failed on Stand-in GPU"));

  environment["STAND_IN_FAIL"] = "cuMemcpyHtoD_v2=700";
  EXPECT_EQ(build_and_run(), 0);
  const Finished faulted = tilesmith({"gpu-bundle", "--read", "bundle"});
  EXPECT_EQ(faulted.exit, 1);
  EXPECT_TRUE(faulted.out.contains("0005.tile: cuMemcpyHtoD failed: CUDA_ERROR_ILLEGAL_ADDRESS"))
      << faulted.out;
}

TEST_F(Bundle, OneOfFormat1IsJudgedByItsBounds) {
  std::filesystem::copy(TILESMITH_SOURCE_DIR "/regressions/formats/bundle-1", path("bundle"),
                        std::filesystem::copy_options::recursive);
  EXPECT_EQ(tilesmith({"gpu-bundle", "--read", "bundle"}).exit, 0);

  const std::string results = read_file(path("bundle/results.txt"));
  for (const auto& [from, to, words] :
       {std::tuple{"outputs [0-9a-f]{8}", "outputs 0000807f", "is inf, but should be"},
        {"outputs .*", "outputs 00", "damaged"},
        {"outputs .*", "", "it hung"},
        {"case .*", "", "it never ran"},
        {"racecheck skipped", "racecheck failed", "see racecheck.log"}}) {
    write("bundle/results.txt", std::regex_replace(results, std::regex(from), to));
    const Finished finished = tilesmith({"gpu-bundle", "--read", "bundle"});
    EXPECT_EQ(finished.exit, 1);
    EXPECT_TRUE(finished.out.contains(words)) << finished.out;
  }
}

TEST_F(Bundle, NeverGoesIntoAFolderThatIsInUse) {
  write("bundle/notes.txt", "mine");
  EXPECT_EQ(tilesmith({"gpu-bundle", "--cases", "1", "-o", "bundle"}).exit, 2);
  EXPECT_EQ(read_file(path("bundle/notes.txt")), "mine");
}

}  // namespace
}  // namespace tilesmith::cli
