#include "ir/intrinsics.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/text/parse.h"

namespace tilesmith {
namespace {

constexpr std::string_view matmul_text = R"(
input A: f32[4, 4]
input B: f32[4, {0}]
output C[i<4, j<{0}]: f32 = sum(k<4; A[i, k] * B[k, j]))";

constexpr std::string_view byte_dot_text = R"(
input A: {1}[4]
input B: {2}[{0}, 4]
output C[j<{0}]: i32 = sum(k<4; i32(A[k]) * i32(B[j, k])))";

constexpr std::string_view bf16_dot_text = R"(
input A: bf16[2]
input B: bf16[{0}, 2]
output C[j<{0}]: f32 = sum(k<2; f32(select(abs(A[k]) < {1}, 0.0, A[k])) *
                                f32(select(abs(B[j, k]) < {1}, 0.0, B[j, k]))))";

/// Those of one kind go from the fewest lanes to the most.
std::vector<Intrinsic> all_intrinsics() {
  std::vector<Intrinsic> table;
  for (const int lanes : {4, 16})
    table.emplace_back(fmt::format("matmul_f32_4x{}x4", lanes), fmt::format(matmul_text, lanes));
  for (const int lanes : {4, 8, 16}) {
    for (const std::string_view a : {"u8", "i8"}) {
      for (const std::string_view b : {"i8", "u8"}) {
        table.emplace_back(fmt::format("dot_{}_{}_{}x4", a, b, lanes),
                           fmt::format(byte_dot_text, lanes, a, b));
      }
    }
    table.emplace_back(fmt::format("dot_bf16_{}x2", lanes),
                       fmt::format(bf16_dot_text, lanes, 0x1p-126));
  }
  return table;
}

}  // namespace

std::span<const Intrinsic> intrinsics() {
  static const std::vector<Intrinsic> table = all_intrinsics();
  return table;
}

Intrinsic::Intrinsic(std::string its_name, std::string_view text)
    : name(std::move(its_name)), workload(parse_case(text).workload), loops(sum().axes) {
  loops.insert(loops.end(), sum().reduction_axes.begin(), sum().reduction_axes.end());
}

const Intrinsic& intrinsic_named(std::string_view name) {
  return *std::ranges::find(intrinsics(), name, &Intrinsic::name);
}

static Expr instantiate(Expr pattern, const Instruction& instruction) {
  if (pattern.op() == Op::Load)
    return instruction.operands[instruction.intrinsic->operand_of(pattern)];
  if (pattern.is_const())
    return instruction.operands[0].arena().floating(pattern.type(), pattern.float_value());
  std::vector<Expr> operands;
  for (const Expr operand : pattern.operands())
    operands.push_back(instantiate(operand, instruction));
  return pattern.op() == Op::Cast ? cast(pattern.type(), operands[0])
                                  : make(pattern.op(), operands);
}

Expr term_of(const Instruction& instruction) {
  return instantiate(instruction.intrinsic->sum().value, instruction);
}

Statement nest_of(const Instruction& instruction) {
  const Expr result = instruction.result;
  Statement nest = Store{result.tensor(),
                         {result.operands().begin(), result.operands().end()},
                         result + term_of(instruction)};
  if (!instruction.guard.is(1)) nest = If{instruction.guard, {std::move(nest)}, {}};
  for (auto loop = instruction.loops.rbegin(); loop != instruction.loops.rend(); ++loop)
    nest = For{loop->var, result.arena().index(loop->extent), LoopKind::Serial, {std::move(nest)}};
  return nest;
}

}  // namespace tilesmith
