#include "runtime/available_cpus.h"

#include <gtest/gtest.h>

#include "support/files.h"
#include "support/scratch_folder.h"

namespace tilesmith {
namespace {

TEST(CpuQuota, IsTheLeastOfTheGroupsAboveRoundedUp) {
  const ScratchFolder folder;
  write_file(folder / "a/cpu.max", "250000 100000\n");
  write_file(folder / "a/b/cpu.max", "max 100000\n");
  write_file(folder / "a/b/c/cpu.max", "800000 100000\n");
  write_file(folder / "d/cpu.max", "1000 100000\n");
  write_file(folder / "e/cpu.max", "100000\n");
  EXPECT_EQ(cpu_quota(folder / "", "/a/b/c"), 3);
  EXPECT_EQ(cpu_quota(folder / "", "/d"), 1);
  EXPECT_EQ(cpu_quota(folder / "", "/e"), std::nullopt);
  EXPECT_EQ(cpu_quota(folder / "", "/"), std::nullopt);
  EXPECT_EQ(cpu_quota(folder / "a", "/elsewhere"), 3);
}

}  // namespace
}  // namespace tilesmith
