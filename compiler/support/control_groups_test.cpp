#include "support/control_groups.h"

#include <gtest/gtest.h>

#include "support/files.h"
#include "support/scratch_folder.h"

namespace tilesmith {
namespace {

TEST(ControlGroup, CpuQuotaIsTheLeastOfTheGroupsAboveRoundedUp) {
  const ScratchFolder folder;
  write_file(folder / "a/cpu.max", "250000 100000\n");
  write_file(folder / "a/b/cpu.max", "max 100000\n");
  write_file(folder / "a/b/c/cpu.max", "800000 100000\n");
  write_file(folder / "d/cpu.max", "1000 100000\n");
  write_file(folder / "e/cpu.max", "100000\n");
  EXPECT_EQ(ControlGroup(folder / "", "/a/b/c").cpu_quota(), 3);
  EXPECT_EQ(ControlGroup(folder / "", "/d").cpu_quota(), 1);
  EXPECT_EQ(ControlGroup(folder / "", "/e").cpu_quota(), std::nullopt);
  EXPECT_EQ(ControlGroup(folder / "", "/").cpu_quota(), std::nullopt);
  EXPECT_EQ(ControlGroup(folder / "a", "/elsewhere").cpu_quota(), 3);
}

TEST(ControlGroup, MemoryLimitIsTheLeastOfTheGroupsAbove) {
  const ScratchFolder folder;
  write_file(folder / "a/memory.max", "8589934592\n");
  write_file(folder / "a/b/memory.max", "max\n");
  write_file(folder / "a/b/c/memory.max", "4096\n");
  EXPECT_EQ(ControlGroup(folder / "", "/a/b").memory_limit(), int64_t{8} << 30);
  EXPECT_EQ(ControlGroup(folder / "", "/a/b/c").memory_limit(), 4096);
  EXPECT_EQ(ControlGroup(folder / "", "/").memory_limit(), std::nullopt);
}

}  // namespace
}  // namespace tilesmith
