#include "ir/text/parse.h"

#include <gtest/gtest.h>

#include <future>

#include "ir/build.h"
#include "ir/limits.h"
#include "ir/text/print.h"
#include "support/error.h"
#include "support/machine/memory.h"

namespace tilesmith {
namespace {

std::string parse_error(const std::string& text) {
  const Source source{.name = "t.tile", .text = text};
  try {
    reading(source, [&] { return parse_case(text); });
  } catch (const InputError& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }
  return "accepted";
}

TEST(Parse, ReadsTextAsOtherEditorsSaveItOrSaysWhyNot) {
  EXPECT_EQ(parse_error("# A\r\noutput\u00a0T[]: i8 = 1\r\n"), "accepted");
  EXPECT_EQ(parse_error("output T[]: i8 = 1 # A\rexpect refused"),
            "t.tile:1:23: error: this line ends with a carriage return alone");
}

TEST(Parse, EveryKindOfStatementPrintsAsItWasRead) {
  const std::string text = R"(# A comment.
format 1
target cuda:sm_87
seed 18446744073709551615
input A: f32[2, 2] = [1.0, -0.0, nan, -inf]
const N: u64[] = [18446744073709551615]
let M[i<2]: i64 = argmax(k<2; A[i, k])
output B[i<2]: bool = not (M[i] < 1 or N[] == 0) and A[i, (1 - i) % 2] != 1e-30
schedule
  a, _ = split(i, [_, f])
  bind(a, threadIdx.x)
  annotate(a, "key", -2.5)
  transform_layout(M, (i) -> [i // 4, i % 4], pad=0)
expect refused bind.reduction
expect B = [true, false]
expect size M = 2
)";
  EXPECT_EQ(to_string(parse_case(text)), text);
}

TEST(Parse, LiteralsKeepTheirTypesThroughPrinting) {
  Arena arena;
  for (const char* text : {"f32(index(3))", "i8(f32(2.75))", "-(3) - -3", "u8(200) + 100 < 50",
                           "f16(select(x < 1, i8(1), 0))", "x - (y - 1) * -x", "(x < y) == (y < 2)",
                           "-9223372036854775808", "exp(f32(1.0)) / 2.0", "2.0 * f32(x)"}) {
    EXPECT_EQ(to_string(parse_index_expression(arena, text)), text);
  }
  EXPECT_EQ(parse_index_expression(arena, "1 + 2.5").type(), Type::F64);
}

TEST(Parse, PrecedenceIsPythons) {
  Arena arena;
  const Expr x = arena.var("x");
  EXPECT_EQ(parse_index_expression(arena, "-x // 2 % 3 + 1"), floormod(floordiv(-x, 2), 3) + 1);
  EXPECT_EQ(parse_index_expression(arena, "not x < 1 and x < 2 or x < 3"),
            either(both(negation(lt(x, 1)), lt(x, 2)), lt(x, 3)));
}

TEST(Parse, ErrorsNameThePlaceAndTheCause) {
  EXPECT_EQ(parse_error("output B[i<4]: i8 = 200"),
            "t.tile:1:21: error: 200 is not a value of type i8");
  EXPECT_EQ(parse_error("output B[i<4]: bool = 0 < i < 2"),
            "t.tile:1:29: error: comparisons do not chain");
  EXPECT_EQ(parse_error("output B[i<4]: i32 = i32(i / 2)"),
            "t.tile:1:28: error: `/` is for floats, not index");
  EXPECT_EQ(parse_error("output B[]: f32 = 1 + sum(k<2; 1)"),
            "t.tile:1:23: error: `sum` must be the whole right-hand side");
  EXPECT_EQ(parse_error("input A: f32[2]\n"), "t.tile:2:1: error: the workload has no output");
  EXPECT_EQ(parse_error("format 3"),
            "t.tile:1:8: error: this version of Tilesmith reads formats up to 2, not format 3");
}

TEST(Parse, ATupleIsOneScanInWhichItsMembersTakeTurns) {
  EXPECT_EQ(to_string(parse_case("output (A, B)[]: i8 = fold(k<9; a = 0, b = 1; b, a + b)")),
            R"(format 2
let A_steps[k<20]: i8 = scan(k; select(k % 2 < 1, )"
            R"(select(k // 2 < 1, 0, A_steps[(k // 2 - 1) * 2 + 1]), select(k // 2 < 1, 1, )"
            R"(A_steps[(k // 2 - 1) * 2] + A_steps[(k // 2 - 1) * 2 + 1])))
output A[]: i8 = A_steps[18]
output B[]: i8 = A_steps[19]
)");
}

TEST(Parse, ErrorsInTuplesNameThePlaceAndTheCause) {
  const auto error_in = [](const std::string& rest) { return parse_error("output (A, B)" + rest); };
  EXPECT_EQ(error_in("[]: i8 = 1"),
            "t.tile:1:23: error: expected `fold` or `scan`, which give a tuple, found `1`");
  EXPECT_EQ(error_in("[]: i8 = fold(k<2; a = 0; a)"),
            "t.tile:1:38: error: expected `,` and an item for B, found `;`");
  EXPECT_EQ(error_in("[]: i8 = fold(k<2; a = 0, a = 0; a, a)"),
            "t.tile:1:40: error: the accumulator a is declared twice");
  EXPECT_EQ(error_in("[]: (i8, u8) = fold(k<2; a = 0, b = 0; a, a)"),
            "t.tile:1:56: error: the types differ: B is declared u8, but its value is i8");
  EXPECT_EQ(
      error_in("[t<2]: (i8, u8) = scan(t; sum(k<2; 1), 1)"),
      "t.tile:1:9: error: a tuple that has a reduction has one type, and one kind of reduction");
  EXPECT_EQ(parse_error("output (A, A)[t<2]: i8 = scan(t; 1, 1)"),
            "t.tile:1:12: error: A is already declared, on line 1");
}

/// With the stack that the command has.
void on_a_deep_stack(void (*test)()) {
  set_stack_of_new_threads(deep_stack_bytes);
  std::async(std::launch::async, test).get();
}

TEST(Parse, DeepNestingIsBadInputAndNoCrash) {
  on_a_deep_stack([] {
    const std::string deep = std::string(100000, '(') + "1" + std::string(100000, ')');
    EXPECT_NE(parse_error("output B[]: i8 = " + deep).find("levels deep"), std::string::npos);
  });
}

TEST(Parse, TheDeepestExpressionsReadBackThoughPrintingAddsBracketsAndTypes) {
  on_a_deep_stack([] {
    const auto reprinted = [](const std::string& text) {
      Arena arena;
      return to_string(parse_index_expression(arena, text));
    };
    const std::string negations(max_expression_depth - 1, '-');
    for (const std::string& deepest :
         {negations + "x", negations + "-3", negations.substr(2) + "index(i8(300))"}) {
      const std::string printed = reprinted(deepest);
      EXPECT_EQ(reprinted(printed), printed);
      EXPECT_THROW(reprinted("-" + deepest), InputError);
    }
  });
}

}  // namespace
}  // namespace tilesmith
