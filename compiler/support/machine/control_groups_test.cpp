#include "support/machine/control_groups.h"

#include <gtest/gtest.h>

#include "support/files/scratch_folder.h"

namespace tilesmith {
namespace {

struct ControlGroupsTest : testing::Test {
  ControlGroups in(const std::string& list, const std::string& root = "") const {
    return {folder / root, folder.write("list", list)};
  }

  ScratchFolder folder;
};

TEST_F(ControlGroupsTest, CpuQuotaIsTheLeastOfTheGroupsAboveRoundedUp) {
  folder.write("a/cpu.max", "250000 100000\n");
  folder.write("a/b/cpu.max", "max 100000\n");
  folder.write("a/b/c/cpu.max", "800000 100000\n");
  folder.write("d/cpu.max", "1000 100000\n");
  folder.write("e/cpu.max", "100000\n");
  EXPECT_EQ(in("0::/a/b/c\n").cpu_quota(), 3);
  EXPECT_EQ(in("0::/d\n").cpu_quota(), 1);
  EXPECT_EQ(in("0::/e\n").cpu_quota(), std::nullopt);
  EXPECT_EQ(in("0::/\n").cpu_quota(), std::nullopt);
  EXPECT_EQ(in("0::/elsewhere\n", "a").cpu_quota(), 3);
}

TEST_F(ControlGroupsTest, MemoryLimitIsTheLeastOfTheGroupsAbove) {
  folder.write("a/memory.max", "8589934592\n");
  folder.write("a/b/memory.max", "max\n");
  folder.write("a/b/c/memory.max", "4096\n");
  EXPECT_EQ(in("0::/a/b\n").memory_limit(), int64_t{8} << 30);
  EXPECT_EQ(in("0::/a/b/c\n").memory_limit(), 4096);
  EXPECT_EQ(in("0::/\n").memory_limit(), std::nullopt);
}

TEST_F(ControlGroupsTest, VersionOneHasAHierarchyForEachController) {
  folder.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  folder.write("memory/job/memory.limit_in_bytes", "4096\n");
  folder.write("memory/other/memory.limit_in_bytes", "1\n");
  folder.write("cpu/cpu.cfs_quota_us", "150000\n");
  folder.write("cpu/job/cpu.cfs_quota_us", "-1\n");
  for (const char* file : {"cpu/cpu.cfs_period_us", "cpu/job/cpu.cfs_period_us"})
    folder.write(file, "100000\n");
  const ControlGroups groups =
      in("5:cpuset:/other\n4:memory:/job/step\n2:cpu,cpuacct:/job\n0::/\n");
  EXPECT_EQ(groups.memory_limit(), 4096);
  EXPECT_EQ(groups.cpu_quota(), 2);
}

}  // namespace
}  // namespace tilesmith
