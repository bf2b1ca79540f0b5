#include "fuzz/isolate.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>

namespace tilesmith::fuzz {
namespace {

TEST(Isolated, ReturnsWhatWasComputed) {
  const std::string bytes("with\0NUL", 8);
  EXPECT_EQ(isolated([&](const Board&) { return std::string(bytes); }).value(), bytes);
}

TEST(Isolated, BlamesACrashOnTheLastPhase) {
  const auto answer = isolated([](const Board& board) -> std::string {
    board->phase.post("first");
    board->phase.post("second");
    std::fputs("last words", stderr);
    std::abort();
  });
  EXPECT_EQ(answer.error().signature(), "crash:second");
  EXPECT_TRUE(answer.error().detail.contains("last words"));
}

TEST(Isolated, EndsAHang) {
  const auto answer = isolated(
      [](const Board&) -> std::string {
        while (true) pause();
      },
      {.silence = std::chrono::milliseconds(50)});
  EXPECT_EQ(answer.error().kind, "hang");
}

TEST(Isolated, EndsABlowUpOfMemory) {
  const auto answer = isolated(
      [](const Board&) -> std::string {
        const std::string hoard(size_t{256} << 20U, 'x');
        while (!hoard.empty()) pause();
        return hoard;
      },
      {.resident_bytes = int64_t{200} << 20});
  EXPECT_EQ(answer.error().kind, "out-of-memory");
}

}  // namespace
}  // namespace tilesmith::fuzz
