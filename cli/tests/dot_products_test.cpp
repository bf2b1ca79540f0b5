// Narrow products under their default schedules, on each CPU's own instructions.

#include <fmt/core.h>

#include "cli/tests/testing.h"
#include "support/files/installation.h"
#include "support/machine/cpu.h"

namespace tilesmith::cli {
namespace {

class DotProducts : public CommandTest {
 protected:
  /// Neither the rows nor the columns fill their last tile.
  void write_product(const std::string& a, const std::string& b) const {
    write(a + b + ".tile", fmt::format(R"(
      input A: {}[11, 24]
      const B: {}[24, 37]
      output C[i<11, j<37]: i32 = sum(k<24; i32(A[i, k]) * i32(B[k, j])))",
                                       a, b));
  }

  std::string assembly(const std::string& file, const std::string& cpu) const {
    const Finished shown = tilesmith({"show", file, "--stage", "asm", "--cpu", cpu});
    EXPECT_EQ(shown.exit, 0) << shown.err;
    return shown.out;
  }
};

TEST_F(DotProducts, EachCpuGetsItsOwnInstruction) {
  write_product("u8", "i8");
  write_product("u8", "u8");
  EXPECT_TRUE(assembly("u8i8.tile", "x86-64-v3").contains("vpmaddwd"));
  EXPECT_FALSE(assembly("u8i8.tile", "x86-64-v3").contains("vpmaddubsw"));
  EXPECT_FALSE(assembly("u8i8.tile", "aarch64").contains("dot\t"));
  EXPECT_TRUE(assembly("u8i8.tile", "aarch64-v8.4").contains("\tsdot"));
  EXPECT_TRUE(assembly("u8u8.tile", "aarch64-v8.4").contains("\tudot"));
  EXPECT_TRUE(assembly("u8i8.tile", "aarch64-v8.6").contains("\tusdot"));
  EXPECT_EQ(assembly("u8i8.tile", "native").contains("vpdpbusd"),
            native_cpu().has("avx512vnni") || native_cpu().has("avxvnni"));
}

TEST_F(DotProducts, AreRightOnArm) {
  const std::string worker = companion_program("tilesmith-worker-aarch64");
  if (!std::filesystem::exists(worker) || shell({"qemu-aarch64", "--version"}).exit != 0)
    GTEST_SKIP() << "it needs qemu-user and the worker for AArch64";
  for (const char* a : {"u8", "i8"}) {
    for (const char* b : {"u8", "i8"}) write_product(a, b);
  }
  // With no dot product, with those of one sign, and with all three.
  for (const char* cpu : {"cortex-a53", "cortex-a76", "max"}) {
    const Finished checked =
        tilesmith({"check", ".", "--runner",
                   fmt::format("qemu-aarch64 -cpu {} -L /usr/aarch64-linux-gnu {}", cpu,
                               shell_word(worker))});
    EXPECT_TRUE(checked.out.contains("4 passed")) << cpu << checked.out << checked.err;
  }
}

TEST_F(DotProducts, WeightsOfFourBitsAreWidenedByPanelsOnlyForManyRows) {
  const auto has_panels = [&](int rows) {
    write("a.tile", fmt::format(R"(
      input A: f32[{0}, 16]
      const Q: u8[810, 8]
      const S: f32[810]
      output C[i<{0}, j<810]: f32 = sum(k<8, h<2;
          A[i, k * 2 + h] * (f32(bitand(shr(i32(Q[j, k]), i32(h * 4)), 15)) * S[j])))",
                                rows));
    EXPECT_EQ(tilesmith({"verify", "a.tile"}).out, "a.tile: equivalent\n");
    return tilesmith({"show", "a.tile", "--stage", "tile", "--cpu", "x86-64-v3"})
        .out.contains("cache_factor");
  };
  EXPECT_TRUE(has_panels(40));
  EXPECT_FALSE(has_panels(2));
}

}  // namespace
}  // namespace tilesmith::cli
