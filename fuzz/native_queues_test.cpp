#include "fuzz/native_queues.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {
namespace {

/// Each has other values, so no case passes with the code or the answers of another.
std::string numbered_case(int number) {
  return fmt::format("input A: i32[2] = [1, 2]\noutput T[i<2]: i32 = A[i] + {}", number);
}

std::string backlog_of(std::initializer_list<int> numbers) {
  std::string backlog;
  for (const int number : numbers) backlog += numbered_case(number) + '\0';
  return backlog;
}

using Sabotage = std::function<Statement(Arena&)>;

Sabotage stray_store(int64_t index) {
  return [=](Arena& arena) {
    return Store{.tensor = arena.tensor("T"),
                 .indices = {arena.index(index)},
                 .value = arena.integer(Type::I32, -1)};
  };
}

class Queues : public testing::Test {
 protected:
  /// The sabotage ends the lowered kernel. With the interpreter off, only native code can show it.
  Verdict add(int number, const Sabotage& sabotage = {},
              const Variant& variant = {.optimization = Optimization::Minimal}) {
    CheckOptions options = options_for(context, variant);
    options.loop_interpreter = false;
    options.lower.after_pass = [&](std::string_view pass, Kernel& kernel) {
      if (sabotage && pass == pass_names({}).back()) kernel.body.push_back(sabotage(*kernel.arena));
    };
    const std::string text = numbered_case(number);
    return queues.check(parse_case(text), text, variant, options);
  }

  Board board;
  std::vector<std::pair<Failure, std::string>> late;
  Context context = {
      .on_attempt = [this](std::string_view text) { board->text.post(text); },
      .on_phase = [this](std::string_view phase) { board->phase.post(phase); },
      .on_late_failure = [this](const Failure& failure,
                                std::string_view text) { late.emplace_back(failure, text); }};
  NativeQueues queues{find_fuzz_target("schedule"),
                      [this](std::string_view backlog) { board->backlog.post(backlog); }};
};

TEST_F(Queues, RunOnlyThoseThatAreLongEnough) {
  add(0);
  add(1, {}, {.optimization = Optimization::Full});
  add(2);
  queues.run(2, context);
  EXPECT_EQ(context.counters["oracle/native"], 2);
  EXPECT_EQ(board->backlog.read(), backlog_of({1}));
  queues.run(1, context);
  EXPECT_EQ(context.counters["oracle/native"], 3);
  EXPECT_EQ(board->backlog.read(), "");
  EXPECT_TRUE(late.empty());
}

TEST_F(Queues, ReportAWrongValueWithItsOwnTextAndVariant) {
  add(0);
  EXPECT_FALSE(
      add(1, stray_store(1), {.optimization = Optimization::Minimal, .threads = 3}).finding);
  add(2);
  queues.run(1, context);
  ASSERT_EQ(late.size(), 1);
  const auto& [failure, text] = late[0];
  EXPECT_EQ(text, numbered_case(1));
  EXPECT_EQ(failure.kind, "wrong-value");
  EXPECT_EQ(failure.oracle, "native");
  EXPECT_EQ(failure.variant.threads, 3);
  EXPECT_EQ(context.counters["oracle/native"], 3);
}

TEST_F(Queues, PinACrashOnItsCaseAndLeaveTheRestInTheBacklog) {
  add(0);
  add(1, stray_store(int64_t{1} << 58));
  add(2);
  add(3);
  Child child([&](const Board&) { queues.run(1, context); }, {});
  while (!child.ended(std::chrono::milliseconds(20))) continue;
  EXPECT_EQ(child.death().value().kind, "crash");
  EXPECT_NE(board->phase.read(), batch_phase);
  EXPECT_EQ(board->text.read(), numbered_case(1));
  EXPECT_EQ(board->backlog.read(), backlog_of({2, 3}));
}

/// The next worker then builds each case alone, and so finds the one that LLVM fails on.
TEST_F(Queues, LeaveAWholeBatchInTheBacklogIfItsBuildCrashes) {
  for (const int number : {0, 1, 2}) add(number);
  context.on_phase = [this](std::string_view phase) {
    board->phase.post(phase);
    if (phase == batch_phase) std::abort();
  };
  Child child([&](const Board&) { queues.run(1, context); }, {});
  while (!child.ended(std::chrono::milliseconds(20))) continue;
  EXPECT_EQ(child.death().value().kind, "crash");
  EXPECT_EQ(board->phase.read(), batch_phase);
  EXPECT_EQ(board->backlog.read(), backlog_of({0, 1, 2}));
}

TEST(CodeBatch, IsLeftWholeByAKernelThatCannotBeEmitted) {
  const Kernel kernel = accepted(compile(parse_case(numbered_case(0)).workload, {})).kernel;
  Kernel broken = kernel;
  broken.body.emplace_back(Barrier{});
  CodeBatch batch({});
  EXPECT_THROW(batch.add(broken), InternalError);
  batch.add(kernel);
  EXPECT_EQ(std::move(batch).generate(), generate_code(kernel, {}));
}

}  // namespace
}  // namespace tilesmith::fuzz
