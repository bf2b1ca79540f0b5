// Exported libraries inside programs/host.c.

#include <fmt/core.h>

#include "cli/tests/testing.h"

namespace tilesmith::cli {
namespace {

struct Guest : CommandTest {
  static constexpr const char* thirds =
      "input A: f32[65536]\noutput B[i<65536]: f32 = A[i] / 3.0\n";

  void expect_at_home(const std::string& scenario, const std::string& tile,
                      const std::string& target = "cpu") const {
    write("a.tile", tile);
    const Finished compiled = tilesmith({"compile", "a.tile", "-o", "a.so", "--target", target});
    ASSERT_EQ(compiled.exit, 0) << compiled.err;
    std::filesystem::copy(path("a.so"), path("b.so"));
    const Finished finished = shell({TILESMITH_HOST, scenario, "./a.so", "./b.so"});
    EXPECT_EQ(finished.exit, 0) << finished.err;
  }

  const std::string parallel = fmt::format("{}schedule\ni = loops(B)\nparallel(i)\n", thirds);
};

TEST_F(Guest, WorksInTheChildOfAFork) {
  expect_at_home("fork", parallel);
}

TEST_F(Guest, OnAGpuSaysThatItCannotFollowAFork) {
  expect_at_home("gpu-fork", thirds, "opencl");
}

TEST_F(Guest, KeepsItsOwnFloatModeAndPutsTheHostsBack) {
  expect_at_home("float-mode", parallel);
}

TEST_F(Guest, LeavesSignalsToTheHost) {
  expect_at_home("sigwait", parallel);
}

TEST_F(Guest, OnAGpuLeavesSignalsToTheHost) {
  expect_at_home("sigwait", thirds, "opencl");
}

TEST_F(Guest, RunsALargeFrameOnASmallStack) {
  std::string tile = "input A: f32[65536]\nlet T0[i<1024]: f32 = A[i]\n";
  std::string sum = "T0[i]";
  for (int k = 1; k < 16; ++k) {
    tile += fmt::format("let T{}[i<1024]: f32 = T{}[(i * 7) % 1024] + 1.0\n", k, k - 1);
    sum += fmt::format(" + T{}[1023 - i]", k);
  }
  expect_at_home("small-stack", fmt::format("{}output B[i<1024]: f32 = {}\nschedule\n", tile, sum));
}

TEST_F(Guest, OnAGpuRunsOnASmallStack) {
  expect_at_home("small-stack", thirds, "opencl");
}

TEST_F(Guest, LoadsAndUnloadsBesideAnotherOnSeveralThreads) {
  expect_at_home("unload", parallel);
}

}  // namespace
}  // namespace tilesmith::cli
