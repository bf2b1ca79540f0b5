// Writes each instruction out from its definition, as vector code that reads and writes each result
// once. The code generator makes one machine instruction of that where the CPU has one.
//
//   dot_u8_i8_16x4 j<16 k<4:           vector j<16
//       C[j], A[k], B[j, k]      =>      C[j] = C[j] + i32(A[0]) * i32(B[j, 0]) + ...

#include "ir/intrinsics.h"
#include "lower/passes.h"
#include "lower/stores.h"
#include "lower/walk.h"

namespace tilesmith::passes {

static Block written_out(const Instruction& instruction) {
  const auto& [intrinsic, loops, result, operands, guard, prefetch] = instruction;
  Arena& arena = result.arena();
  const Expr term = term_of(instruction);
  Expr sum = result;
  for (int64_t k = 0; k < loops.back().extent; ++k)
    sum = with_term(Reducer::Sum, sum, substitute(term, {{loops.back().var, arena.index(k)}}));
  Store store = store_to(result, sum);
  store.prefetch = prefetch;
  Block tile = guarded(guard, block_of(std::move(store)));
  LoopKind kind = LoopKind::Vector;
  for (size_t i = loops.size() - 1; i-- > 0; kind = LoopKind::Unrolled)
    tile = block_of(For{loops[i].var, arena.index(loops[i].extent), kind, std::move(tile)});
  return tile;
}

void lower_instructions(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) {
    replace_statements(*block, [](Statement statement) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      return instruction != nullptr ? written_out(*instruction) : block_of(std::move(statement));
    });
  }
}

}  // namespace tilesmith::passes
