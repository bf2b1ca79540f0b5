// Leaves only the concurrency that the machine has: no parallel loop inside a parallel or a vector
// loop, and vector loops that are innermost among their kind, fit a register, and allocate nothing.
//
//   vector i<20                 allocate T: f32[16]
//     allocate T: f32[]           vector i<16
//       T[] = A[i]         =>       T[i] = A[i]
//                               allocate T: f32[4]
//                                 vector i<4
//                                   T[i] = A[i + 16]

#include <algorithm>

#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// The widest register of any target. LLVM cuts vectors down for narrower ones.
constexpr int vector_bytes = 64;
/// Up to this many vectors are written out, so that a tile can stay in registers.
constexpr int64_t unrolled_vectors = 4;

/// Returns whether the block keeps a vector loop.
bool drop_nested(Block& block, bool in_concurrent) {
  bool has_vector = false;
  for (Statement& statement : block) {
    auto* loop = std::get_if<For>(&statement);
    if (loop != nullptr && loop->kind == LoopKind::Parallel && in_concurrent)
      loop->kind = LoopKind::Serial;
    const bool is_vector = loop != nullptr && loop->kind == LoopKind::Vector;
    const bool is_parallel = loop != nullptr && loop->kind == LoopKind::Parallel;
    for (Block* inner : blocks_of(statement)) {
      const bool inner_vector = drop_nested(*inner, in_concurrent || is_vector || is_parallel);
      if (is_vector && inner_vector) loop->kind = LoopKind::Serial;
      has_vector = has_vector || is_vector || inner_vector;
    }
  }
  return has_vector;
}

/// Gives each lane its own element of the buffers inside the loop, which then live outside it.
Block with_private_storage(For loop) {
  std::vector<Buffer> buffers;
  replace_statements(loop.body, [&](Statement statement) {
    auto* allocate = std::get_if<Allocate>(&statement);
    if (allocate == nullptr) return block_of(std::move(statement));
    // Peeling may have copied the allocation.
    if (std::ranges::count(buffers, allocate->buffer.name, &Buffer::name) == 0)
      buffers.push_back(allocate->buffer);
    return std::move(allocate->body);
  });
  for (Buffer& buffer : buffers)
    add_dimension(buffer, loop.body, {loop.var, loop.extent.int_value()});
  return allocating(std::move(buffers), block_of(std::move(loop)));
}

Block in_registers(For loop) {
  int widest = 1;
  for_each_statement(loop.body, [&](Statement& statement) {
    const auto* store = std::get_if<Store>(&statement);
    if (store == nullptr) return;
    widest = std::max(widest, size_of(store->value.type()));
    // Accumulators stay in registers only if they are read in the vectors that they were written
    // in.
    for (const Expr load : loads_in(store->value))
      widest = std::max(widest, std::min(size_of(load.type()), size_of(Type::F32)));
  });
  const int64_t lanes = vector_bytes / widest;
  const int64_t extent = loop.extent.int_value();
  if (extent <= lanes) return with_private_storage(std::move(loop));

  Arena& arena = loop.var.arena();
  const int64_t vectors = extent / lanes;
  const Expr outer = arena.var(loop.var.name() + ".vector");
  For whole = slice(loop, 0, lanes);
  substitute(whole.body, {{loop.var, outer * lanes + loop.var}});
  Block block = block_of(For{outer, arena.index(vectors),
                             vectors <= unrolled_vectors ? LoopKind::Unrolled : LoopKind::Serial,
                             with_private_storage(std::move(whole))});
  if (extent % lanes != 0)
    append(block, with_private_storage(slice(loop, vectors * lanes, extent % lanes)));
  return block;
}

}  // namespace

void assign_lanes(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) {
    drop_nested(*block, false);
    replace_statements(*block, [](Statement statement) {
      auto* loop = std::get_if<For>(&statement);
      return loop != nullptr && loop->kind == LoopKind::Vector ? in_registers(std::move(*loop))
                                                               : block_of(std::move(statement));
    });
  }
}

}  // namespace tilesmith::passes
