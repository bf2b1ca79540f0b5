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

/// Returns the strides of the shape that the buffer had.
Shape flatten_buffer(Buffer& buffer) {
  Shape strides(buffer.shape.size());
  int64_t size = 1;
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (const auto a = std::ranges::find(buffer.alignments, axis, &StrideAlignment::axis);
        a != buffer.alignments.end()) {
      size += (((a->offset - size) % a->factor) + a->factor) % a->factor;
    }
    strides[axis] = size;
    size *= buffer.shape[axis];
  }
  buffer.shape = {size};
  buffer.alignments.clear();
  return strides;
}

void flatten_accesses(Arena& arena, Block& block, const Strides& strides) {
  rewrite_accesses(block, [&](TensorName tensor, Indices indices) {
    const auto found = strides.find(tensor);
    if (found == strides.end()) return indices;
    Expr offset = arena.index(0);
    for (size_t i = 0; i < indices.size(); ++i) offset = offset + indices[i] * found->second[i];
    return Indices{offset};
  });
}

}  // namespace

void flatten(Kernel& kernel, const Analyzer& /*analyzer*/) {
  Strides parameters;
  for (Buffer& parameter : kernel.parameters)
    parameters.emplace(parameter.name, flatten_buffer(parameter));
  for (Block* block : blocks_of(kernel)) {
    flatten_accesses(*kernel.arena, *block, parameters);
    // One by one: copies of an allocation have one name, but may differ in shape.
    for_each_statement(*block, [&](Statement& statement) {
      if (auto* allocate = std::get_if<Allocate>(&statement)) {
        flatten_accesses(*kernel.arena, allocate->body,
                         {{allocate->buffer.name, flatten_buffer(allocate->buffer)}});
      }
    });
  }
}

}  // namespace tilesmith::passes
