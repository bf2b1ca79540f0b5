// Kernels have no text form, so these are built by hand: each is right but for one thing.
#include "oracle/interpret/interpreter.h"

#include <gtest/gtest.h>

#include "ir/build.h"
#include "ir/text/parse.h"
#include "oracle/check/answers.h"

namespace tilesmith::oracle {
namespace {

class InterpreterTest : public testing::Test {
 protected:
  /// `kind: message` for a kernel that should double A into B, or `ok`.
  std::string outcome(Block body, WorkspaceSize workspace = {}, Block setup = {}) {
    const Arrays inputs = inputs_for(tile);
    const Kernel kernel{.arena = tile.workload.arena,
                        .parameters = {buffer("A", Role::Input), buffer("B", Role::Output)},
                        .setup = std::move(setup),
                        .body = std::move(body),
                        .workspace = workspace};
    last = interpret(kernel, inputs).value();
    const auto fault = Answers(tile.workload, inputs).judge(last);
    return fault ? std::string(to_string(fault->kind)) + ": " + fault->message : "ok";
  }

  Buffer buffer(std::string_view name, Role role = Role::Let) {
    return {.name = arena.tensor(name), .role = role, .type = Type::I32, .shape = {4}};
  }
  Expr load(std::string_view name, Expr index) {
    return arena.load(arena.tensor(name), Type::I32, std::array{index});
  }
  Store store(std::string_view name, Expr index, Expr value) {
    return {arena.tensor(name), {index}, value};
  }
  For loop(Block body, LoopKind kind = LoopKind::Serial, int64_t extent = 4) {
    return {i, arena.index(extent), kind, std::move(body)};
  }
  For copy(std::string_view to, std::string_view from, int64_t factor = 1) {
    return loop({store(to, i, load(from, i) * factor)});
  }
  Allocate allocate(std::string_view name, Block body, std::optional<int64_t> offset = {}) {
    return {buffer(name), std::move(body), offset};
  }

  Case tile = parse_case("input A: i32[4] = [1, 2, 3, 4]\n output B[i<4]: i32 = A[i] * 2");
  Arena& arena = *tile.workload.arena;
  Expr i = arena.var("i");
  Expr zero = arena.index(0);
  Store doubling = store("B", i, load("A", i) * 2);
  Block through_t = {store("T", zero, load("A", i)), store("B", i, load("T", zero) * 2)};
  Execution last;
};

TEST_F(InterpreterTest, FindsAWrongValue) {
  EXPECT_EQ(outcome({loop({doubling})}), "ok");
  EXPECT_EQ(outcome({loop({store("B", i, load("A", i) + 1)})}),
            "wrong-value: B[1] is 3, but should be 4 (wrong: 3 of the 4 elements compared)");
}

TEST_F(InterpreterTest, FindsAccessesOutOfBounds) {
  EXPECT_EQ(outcome({loop({doubling}, LoopKind::Serial, 5)}),
            "out-of-bounds: A[4] lies outside i32[4], at i = 4");
  EXPECT_EQ(outcome({loop({store("B", i - 1, load("A", i))})}),
            "out-of-bounds: B[-1] lies outside i32[4], at i = 0");
  EXPECT_EQ(outcome({loop({If{lt(i, 4), {doubling}, {}}}, LoopKind::Serial, 5)}), "ok");
}

TEST_F(InterpreterTest, FindsWhatIsLeftUnwrittenAndWhatMustNotBeWritten) {
  EXPECT_EQ(outcome({loop({doubling}, LoopKind::Serial, 3)}),
            "unwritten-output: B[3] is never written");
  EXPECT_EQ(outcome({copy("A", "A", 2), copy("B", "A")}),
            "input-changed: A[0] is written where it may only be read, at i = 0");
  EXPECT_TRUE(outcome({}, {}, {loop({doubling})}).starts_with("unwritten-read: A[0]"));
}

TEST_F(InterpreterTest, EachCopyOfABufferStartsUnwritten) {
  const Block once = {If{eq(i, 0), {through_t[0]}, {}}, through_t[1]};
  EXPECT_EQ(outcome({loop({allocate("T", once)})}),
            "unwritten-read: T[0] is read before it is written, at i = 1");
}

TEST_F(InterpreterTest, TwoAllocationsOfOneNameAreTwoBuffers) {
  const Allocate stale = allocate("T", {store("T", zero, load("A", zero)), through_t[1]});
  EXPECT_EQ(outcome({loop({stale, allocate("T", through_t)})}), "ok");
}

TEST_F(InterpreterTest, FindsRacesUnlessEachIterationHasItsOwnCopy) {
  EXPECT_EQ(outcome({loop({allocate("T", through_t)}, LoopKind::Parallel)}), "ok");
  EXPECT_EQ(outcome({allocate("T", {loop(through_t)})}), "ok");
  EXPECT_EQ(outcome({allocate("T", {loop(through_t, LoopKind::Parallel)})}),
            "race: T[0] is written in iteration 0 and written in iteration 1 of the parallel loop "
            "i, at i = 1");
}

TEST_F(InterpreterTest, ALaterReadDoesNotHideARace) {
  const Block shift = {store("B", i, load("B", i) + load("B", arena.index(3)))};
  EXPECT_EQ(outcome({copy("B", "A"), loop(shift, LoopKind::Vector)}),
            "race: B[3] is read in iteration 0 and written in iteration 3 of the vector loop i, at "
            "i = 3");
}

TEST_F(InterpreterTest, FindsIndexFaultsOnlyWhereTheyAreEvaluated) {
  const Expr same = floordiv(i * i, i);
  EXPECT_EQ(outcome({loop({store("B", select(gt(i, 0), same, 0), doubling.value)})}), "ok");
  EXPECT_EQ(outcome({loop({store("B", same, doubling.value)})}),
            "index-fault: i * i // i divides by zero, at i = 0");
  EXPECT_TRUE(outcome({loop({store("B", floordiv(i * INT64_MAX, INT64_MAX), doubling.value)})})
                  .ends_with("overflows 64 bits, at i = 2"));
}

TEST_F(InterpreterTest, AnAssignedValueOutlivesTheMemoryThatItCameFrom) {
  const Expr t = arena.var("t", Type::I32);
  const Block body = {Assign{t, load("B", i)}, store("B", i, t - t), Assign{t, t * 2},
                      store("B", i, t + load("B", i))};
  EXPECT_EQ(outcome({copy("B", "A"), loop(body)}), "ok");
}

TEST_F(InterpreterTest, BuffersMayShareBytesOnlyWhileOneIsDead) {
  const auto sharing = [&](int64_t offset, std::string_view source) {
    const Block body = {copy("T", "A", 2), copy("U", "A", 2), copy("B", source)};
    return outcome({allocate("T", {allocate("U", body, offset)}, 0)}, {.common = 32});
  };
  EXPECT_EQ(sharing(16, "T"), "ok");
  EXPECT_EQ(sharing(12, "U"), "ok");
  EXPECT_TRUE(sharing(12, "T").starts_with("storage-overlap: T[3] is read after U has been"));
  EXPECT_TRUE(sharing(20, "T").starts_with("out-of-bounds: U is given bytes 20 to 36"));
}

TEST_F(InterpreterTest, CountsWhatOneCopyUses) {
  ASSERT_EQ(outcome({loop({allocate("T", through_t)})}), "ok");
  EXPECT_EQ(last.usage.at(0).elements, 1);
  EXPECT_EQ(last.usage.at(0).extents, Shape{1});
}

TEST_F(InterpreterTest, GivesUpAtItsLimit) {
  const Kernel endless{.body = {loop({}, LoopKind::Serial, INT64_MAX)}};
  EXPECT_FALSE(interpret(endless, {}, 1000));
}

}  // namespace
}  // namespace tilesmith::oracle
