// Gives every buffer one dimension.
//
//   allocate B: f32[4, 16]        allocate B: f32[64]
//     B[i, j] = ...         =>      B[i * 16 + j] = ...

#include <algorithm>
#include <map>

#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

using Strides = std::map<TensorName, Shape>;

/// The size of the whole, and then the stride of each axis.
Shape strides_of(const Buffer& buffer) {
  Shape strides(buffer.shape.size() + 1, 1);
  for (size_t axis = buffer.shape.size(); axis-- > 0;) {
    int64_t& stride = strides[axis + 1];
    if (const auto a = std::ranges::find(buffer.alignments, axis, &StrideAlignment::axis);
        a != buffer.alignments.end()) {
      stride += (((a->offset - stride) % a->factor) + a->factor) % a->factor;
    }
    strides[axis] = stride * buffer.shape[axis];
  }
  return strides;
}

/// Returns the strides of the shape that the buffer had.
Shape flatten_buffer(Buffer& buffer) {
  const Shape strides = strides_of(buffer);
  buffer.shape = {strides.front()};
  buffer.alignments.clear();
  return {strides.begin() + 1, strides.end()};
}

/// `strides` are those of the buffers in scope. Copies of an allocation have one name, but may
/// differ in shape.
void flatten_block(Arena& arena, Block& block, Strides& strides) {
  for (Statement& statement : block) {
    rewrite_accesses(statement, [&](TensorName tensor, IndexList indices) {
      const Shape& apart = strides.at(tensor);
      Expr offset = arena.index(0);
      for (size_t i = 0; i < indices.size(); ++i) offset = offset + indices[i] * apart[i];
      return IndexList{offset};
    });
    if (auto* allocate = std::get_if<Allocate>(&statement))
      strides[allocate->buffer.name] = flatten_buffer(allocate->buffer);
    for (Block* inner : blocks_of(statement)) flatten_block(arena, *inner, strides);
  }
}

}  // namespace

int64_t flat_bytes(const Buffer& buffer) {
  return byte_count(buffer.type, Shape{strides_of(buffer).front()});
}

void flatten(Kernel& kernel, const Analyzer& /*analyzer*/) {
  Strides strides;
  for (Buffer& parameter : kernel.parameters) strides[parameter.name] = flatten_buffer(parameter);
  for (Block* block : blocks_of(kernel)) flatten_block(*kernel.arena, *block, strides);
}

}  // namespace tilesmith::passes
