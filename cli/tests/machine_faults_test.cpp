// Full disks, Ctrl-C and limits, as a user meets them.

#include <fcntl.h>
#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "cli/tests/testing.h"
#include "onnx/file.h"
#include "runtime/npy.h"
#include "support/process/spawn.h"

namespace tilesmith::cli {
namespace {

using namespace std::chrono_literals;

struct MachineFaults : CommandTest {
  MachineFaults() {
    environment = {{"T", TILESMITH_BINARY}, {"TMPDIR", path("temporary")}};
    std::filesystem::create_directory(path("temporary"));
    write("big.tile", "const C: i32[100000]\noutput B[i<100000]: i32 = C[i] + 1\n");
  }

  Finished bash(const std::string& line) const { return shell({"bash", "-c", line}); }
  bool can_mount() const { return bash("unshare -rm mount -t tmpfs none temporary").exit == 0; }
  /// With mounts of its own.
  Finished apart(const std::string& line) const {
    return shell({"unshare", "-rm", "bash", "-c", line});
  }
};

TEST_F(MachineFaults, AFullDiskIsNamed) {
  if (!can_mount()) GTEST_SKIP() << "no file system can be mounted here";
  for (const auto& [command, file] : {std::pair("compile big.tile -o disk/a.so", "disk/a.so"),
                                      {"run big.tile --output-dir disk", "disk/B.npy"},
                                      {"tune big.tile --trials 2 --db disk/a.db", "disk/a.db"}}) {
    const Finished finished = apart(fmt::format(
        R"(mkdir -p disk; mount -t tmpfs -o size=16k none disk; "$T" {}; echo $? $(find disk -type f ! -empty))",
        command));
    EXPECT_EQ(finished.out, "3\n") << finished.err;
    EXPECT_TRUE(finished.err.contains(fmt::format("cannot write {}: ", file))) << finished.err;
  }
}

TEST_F(MachineFaults, AFileThatCannotGrowIsNamed) {
  const Finished limited = bash(R"(ulimit -f 8; "$T" run big.tile)");
  EXPECT_EQ(limited.exit, 3);
  EXPECT_TRUE(limited.err.contains("B.npy: File too large")) << limited.err;
  EXPECT_EQ(bash(R"("$T" show big.tile >/dev/full)").exit, 3);
}

TEST_F(MachineFaults, AFullDiskIsNoReasonToSkipACheck) {
  environment["MODEL"] = TILESMITH_SOURCE_DIR "/regressions/onnx/softmax-11-flattens";
  environment["TMPDIR"] = path("absent");
  EXPECT_EQ(bash(R"("$T" check "$MODEL" --export)").exit, 3);
}

TEST_F(MachineFaults, ACommandEndsThoughNobodyReadsWhatItPrints) {
  for (const char* command : {"tune big.tile --db a.db", "fuzz simplify --time 1h"}) {
    const Finished finished = bash(fmt::format(
        R"(mkfifo pipe; exec 3<>pipe; timeout 0.2 cat /dev/zero >&3; rm pipe
           timeout --preserve-status -k 20 2.5 "$T" {} >&3 2>&3)",
        command));
    EXPECT_EQ(finished.exit, 128 + SIGTERM) << command;
  }
}

TEST_F(MachineFaults, TheMemoryLimitOfAVersionOneGroupHolds) {
  if (!can_mount() || !read_file("/proc/self/cgroup").contains(":memory:"))
    GTEST_SKIP() << "this machine has no control groups of version 1, or no mounts";
  write("large.tile", "output B[i<100000000]: i32 = i32(i)\n");
  write("groups/memory/memory.limit_in_bytes", "100000000\n");
  const Finished finished =
      apart(R"(mount --bind groups /sys/fs/cgroup; "$T" bench large.tile --time 1ms)");
  EXPECT_EQ(finished.exit, 3);
  EXPECT_TRUE(finished.err.contains("the limit here is 0.1 GB")) << finished.err;
}

TEST_F(MachineFaults, ANodeMayHaveThousandsOfInputs) {
  constexpr int count = 4200;
  OnnxModel model = {.opset = 17, .outputs = {"Concat", "Sum", "Mean", "Max"}};
  std::vector<std::string> names;
  for (int k = 0; k < count; ++k) {
    Array value(Type::F32, {1});
    value.set_float(0, k);
    model.initializers.emplace(names.emplace_back(fmt::format("x{}", k)), value);
  }
  for (const std::string& op : model.outputs)
    model.nodes.push_back({.op = op, .inputs = names, .outputs = {op}});
  model.nodes[0].attributes["axis"] = int64_t{0};
  write("many.onnx", encode_onnx(model));
  for (const char* options : {"", "--skip-pass constant-folding"}) {
    const Finished finished = bash(fmt::format(R"("$T" run many.onnx {})", options));
    ASSERT_EQ(finished.exit, 0) << finished.err.substr(0, 200);
    const Array joined = read_npy(path("Concat.npy"));
    for (int k = 0; k < count; ++k) ASSERT_EQ(joined.float_at(k), k);
    EXPECT_EQ(read_npy(path("Sum.npy")).float_at(0), count * (count - 1) / 2);
    EXPECT_EQ(read_npy(path("Mean.npy")).float_at(0), (count - 1) / 2.0);
    EXPECT_EQ(read_npy(path("Max.npy")).float_at(0), count - 1);
  }
}

struct Interrupted : MachineFaults, testing::WithParamInterface<const char*> {};

/// Each would run for minutes. The test allows a loaded machine far more than the promised second.
TEST_P(Interrupted, EndsAndLeavesNothing) {
  write("slow.tile",
        "input A: i64[]\noutput B[]: i64 = maximum(i<1000000, j<1000000; (A[] + i64(i * j)) % "
        "1000)\n");
  std::string rules;
  for (int k = 0; k < 200; ++k)
    rules +=
        fmt::format("r{0}: x * x * x + y * y * y + z * z * z == {1} -> false\n", k, 114 + (9 * k));
  write("hard.rules", rules);
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  const pid_t child =
      spawn({"sh", "-c",
             fmt::format("cd {} && TMPDIR=$PWD/temporary exec {} {} 2>said", shell_word(path("")),
                         shell_word(TILESMITH_BINARY), GetParam())},
            {nowhere, nowhere, nowhere}, ProcessGroup::Own)
          .value();
  close(nowhere);
  std::this_thread::sleep_for(1500ms);
  ASSERT_EQ(waitpid(child, nullptr, WNOHANG), 0) << read_file(path("said"));
  kill(-child, SIGINT);
  int status = 0;
  for (int wait = 0; waitpid(child, &status, WNOHANG) == 0; ++wait) {
    if (wait == 500) kill(-child, SIGKILL);
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_TRUE(WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : status == 0)
      << status << read_file(path("said"));
  EXPECT_NE(kill(-child, 0), 0) << "a process is left";
  EXPECT_EQ(bash("find temporary/* bundle; find . -name '*.part' -o -name '*-journal'").out, "");
}

INSTANTIATE_TEST_SUITE_P(Each, Interrupted,
                         testing::Values("prove hard.rules", "run slow.tile", "bench slow.tile",
                                         "check slow.tile", "tune slow.tile --db a.db",
                                         "tune big.tile --dry-run --trials 100000 --target opencl",
                                         "fuzz large graph --time 1h",
                                         "gpu-bundle --cases 100000 -o bundle"));

}  // namespace
}  // namespace tilesmith::cli
