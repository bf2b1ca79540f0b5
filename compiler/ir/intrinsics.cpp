#include "ir/intrinsics.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/text/parse.h"

namespace tilesmith {

std::span<const Intrinsic> intrinsics() {
  static const auto table = std::to_array<Intrinsic>({
      {"matmul_f32_4x4x4", R"(
input A: f32[4, 4]
input B: f32[4, 4]
output C[i<4, j<4]: f32 = sum(k<4; A[i, k] * B[k, j]))"},
      {"matmul_f32_4x16x4", R"(
input A: f32[4, 4]
input B: f32[4, 16]
output C[i<4, j<16]: f32 = sum(k<4; A[i, k] * B[k, j]))"},
      {"dot_u8_i8_4x4", R"(
input A: u8[4]
input B: i8[4, 4]
output C[j<4]: i32 = sum(k<4; i32(A[k]) * i32(B[j, k])))"},
      {"dot_u8_i8_16x4", R"(
input A: u8[4]
input B: i8[16, 4]
output C[j<16]: i32 = sum(k<4; i32(A[k]) * i32(B[j, k])))"},
  });
  return table;
}

Intrinsic::Intrinsic(std::string_view its_name, std::string_view text)
    : name(its_name), workload(parse_case(text).workload), loops(sum().axes) {
  loops.insert(loops.end(), sum().reduction_axes.begin(), sum().reduction_axes.end());
}

const Intrinsic& intrinsic_named(std::string_view name) {
  return *std::ranges::find(intrinsics(), name, &Intrinsic::name);
}

static Expr instantiate(Expr pattern, const Instruction& instruction) {
  if (pattern.op() == Op::Load)
    return instruction.operands[instruction.intrinsic->operand_of(pattern)];
  const Expr first = instantiate(pattern[0], instruction);
  if (pattern.op() == Op::Cast) return cast(pattern.type(), first);
  return binary(pattern.op(), first, instantiate(pattern[1], instruction));
}

Expr term_of(const Instruction& instruction) {
  return instantiate(instruction.intrinsic->sum().value, instruction);
}

Statement nest_of(const Instruction& instruction) {
  const Expr result = instruction.result;
  Statement nest = Store{result.tensor(),
                         {result.operands().begin(), result.operands().end()},
                         result + term_of(instruction)};
  for (auto loop = instruction.loops.rbegin(); loop != instruction.loops.rend(); ++loop)
    nest = For{loop->var, result.arena().index(loop->extent), LoopKind::Serial, {std::move(nest)}};
  return nest;
}

}  // namespace tilesmith
