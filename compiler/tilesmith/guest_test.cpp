// The library inside a program that forks, waits for signals, and has small stacks.

#include <dlfcn.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cfenv>
#include <csignal>
#include <thread>

#include "support/files/scratch_folder.h"
#include "tilesmith/compiler.h"

namespace tilesmith::api {
namespace {

Schedule thirds() {
  return Schedule(
             Workload(
                 "input A: f32[4096]\noutput B[i<4096]: f32 = A[i] * (1.0 / 3.0) + 0.7 * A[i]"))
      .then("i = loops(B)\nparallel(i)");
}

std::string bytes_from(Kernel& kernel) {
  static const std::vector<float> a = [] {
    std::vector<float> values(4096);
    for (int i = 0; i < 4096; ++i) values[i] = static_cast<float>(i) * (i % 2 == 0 ? 1e-42F : 0.1F);
    return values;
  }();
  const View b = kernel.run({{"A", a}}).at("B");
  return {static_cast<const char*>(b.data), b.bytes};
}

std::string bytes_from(const Schedule& schedule, int threads) {
  Kernel kernel(schedule, threads);
  return bytes_from(kernel);
}

bool succeeds_in_a_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(ApiAsGuest, RunsCompilesAndIsDestroyedInTheChildOfAFork) {
  std::optional<Kernel> kernel(std::in_place, thirds(), 3);
  const std::string expected = bytes_from(*kernel);
  EXPECT_TRUE(succeeds_in_a_child([&] {
    const bool is_right = bytes_from(*kernel) == expected && bytes_from(thirds(), 2) == expected;
    kernel.reset();
    return is_right;
  }));
}

TEST(ApiAsGuest, CompilesAndRunsInItsOwnFloatMode) {
  const std::string expected = bytes_from(thirds(), 1);
  for (const int rounding : {FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(rounding);
    const bool is_right = bytes_from(thirds(), 3) == expected;
    EXPECT_EQ(std::fegetround(), rounding);
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(is_right);
  }
}

TEST(ApiAsGuest, LeavesSignalsToTheHost) {
  EXPECT_TRUE(succeeds_in_a_child([] {
    const Kernel kernel(thirds(), 4);
    sigset_t wanted = {};
    sigaddset(&wanted, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
    kill(getpid(), SIGTERM);
    usleep(50'000);
    int got = 0;
    return sigwait(&wanted, &got) == 0;
  }));
}

TEST(ApiAsGuest, ExportsInAHostThatIgnoresItsChildren) {
  const ScratchFolder folder;
  EXPECT_TRUE(succeeds_in_a_child([&] {
    std::signal(SIGCHLD, SIG_IGN);
    thirds().export_library(folder / "a.so");
    return dlopen((folder / "a.so").c_str(), RTLD_NOW) != nullptr;
  }));
}

TEST(ApiAsGuest, ReplacesNoOtherFileWithALibrary) {
  const ScratchFolder folder;
  EXPECT_THROW(thirds().export_library(folder.write("a.so", "mine")), Error);
}

TEST(ApiAsGuest, TakesTheDeepestProgramsOnASmallStack) {
  if (__has_feature(address_sanitizer)) GTEST_SKIP() << "under it, the caller's stack is used";
  const auto compile = [](void* result) -> void* {
    std::string sum = "A[i]";
    for (int term = 1; term < 5000; ++term) sum += " + A[i]";
    std::string steps = "l0 = loops(B)\n";
    for (int loop = 0; loop < 500; ++loop)
      steps += fmt::format("l{} = add_unit_loop(l{})\n", loop + 1, loop);
    const Schedule deep =
        Schedule(Workload("input A: f32[1]\noutput B[i<1]: f32 = " + sum)).then(steps);
    Kernel kernel(deep, 2);
    const std::vector<float> a = {1};
    if (!deep.loops().empty() && !deep.tile().empty())
      *static_cast<float*>(result) =
          *static_cast<const float*>(kernel.run({{"A", a}}).at("B").data);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{128} << 10U);
  pthread_t thread = {};
  float result = 0;
  ASSERT_EQ(pthread_create(&thread, &attributes, compile, &result), 0);
  pthread_join(thread, nullptr);
  EXPECT_EQ(result, 5000);
}

TEST(ApiAsGuest, ThreadsShareASchedule) {
  const Schedule shared = thirds();
  const std::string expected = bytes_from(shared, 1);
  std::vector<std::jthread> threads;
  for (const int factor : {2, 3, 5, 7}) {
    threads.emplace_back([&, factor] {
      for (int round = 1; round <= 6; ++round) {
        const Schedule own = round % 2 == 0 ? shared : thirds();
        EXPECT_EQ(bytes_from(own.then(fmt::format(
                                 "c = cache_read(B, A, global)\nj = loops(c)\nsplit(j, [_, {}])",
                                 factor * round)),
                             2),
                  expected);
      }
    });
  }
}

}  // namespace
}  // namespace tilesmith::api
