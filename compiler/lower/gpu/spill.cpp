// Moves to global memory what is allocated inside a launch, and is neither shared nor small enough
// for registers. Each block or thread gets its own copy there.
//
//   launch blockIdx.x<8                 allocate B: f32[4096, 8]
//     allocate B: f32[4096]       =>      launch blockIdx.x<8
//       B[i] = ...                          B[i, blockIdx.x] = ...

#include "lower/gpu/mapping.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// Drivers keep a thread's own memory on a stack or in a fixed reserve, and fail badly beyond it.
constexpr int64_t local_bytes_a_thread = 2048;

Block with_spills(Arena& arena, Launch launch) {
  std::vector<Buffer> spilled;
  int64_t room = local_bytes_a_thread;
  replace_statements(launch.body, [&](Statement statement) {
    auto* allocate = std::get_if<Allocate>(&statement);
    if (allocate == nullptr || allocate->buffer.scope == Scope::Shared)
      return block_of(std::move(statement));
    Buffer& buffer = allocate->buffer;
    const bool is_local = buffer.scope == Scope::Local;
    if (is_local && flat_bytes(buffer) <= room) {
      room -= flat_bytes(buffer);
      return block_of(std::move(statement));
    }
    for (const auto axes : {launch.grid.block_axes(), launch.grid.thread_axes()}) {
      add_dimension(buffer, allocate->body, linear(arena, axes));
      if (!is_local) break;
    }
    buffer.scope = Scope::Global;
    spilled.push_back(std::move(buffer));
    return std::move(allocate->body);
  });
  return allocating(std::move(spilled), block_of(std::move(launch)));
}

}  // namespace

void spill(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) {
    replace_statements(*block, [&](Statement statement) {
      auto* launch = std::get_if<Launch>(&statement);
      return launch != nullptr ? with_spills(*kernel.arena, std::move(*launch))
                               : block_of(std::move(statement));
    });
  }
}

}  // namespace tilesmith::passes
