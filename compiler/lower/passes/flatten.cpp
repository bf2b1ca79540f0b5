// Gives every buffer one dimension.
//
//   allocate B: f32[4, 16]        allocate B: f32[64]
//     B[i, j] = ...         =>      B[i * 16 + j] = ...

#include <algorithm>
#include <map>

#include "ir/build.h"
#include "ir/sizes.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

using Strides = std::map<TensorName, std::vector<Expr>>;

int64_t padding_for(const StrideAlignment& a, int64_t stride) {
  return (((a.offset - stride) % a.factor) + a.factor) % a.factor;
}

Expr padding_for(const StrideAlignment& a, Expr stride) {
  return floormod(-stride + a.offset, a.factor);
}

/// The size of the whole, and then the stride of each axis: as numbers, or as lengths.
template <class Length>
std::vector<Length> strides_of(const Buffer& buffer, const std::vector<Length>& shape, Length one) {
  std::vector<Length> strides(shape.size() + 1, one);
  for (size_t axis = shape.size(); axis-- > 0;) {
    Length& stride = strides[axis + 1];
    if (const auto a = std::ranges::find(buffer.alignments, axis, &StrideAlignment::axis);
        a != buffer.alignments.end()) {
      stride = stride + padding_for(*a, stride);
    }
    strides[axis] = stride * shape[axis];
  }
  return strides;
}

std::vector<Expr> open_strides_of(Arena& arena, const Buffer& buffer) {
  std::vector<Expr> strides;
  if (buffer.open_shape.empty()) {
    for (const int64_t stride : strides_of(buffer, buffer.shape, int64_t{1}))
      strides.push_back(arena.index(stride));
    return strides;
  }
  const Analyzer analyzer;
  for (const Expr stride : strides_of(buffer, buffer.open_shape, arena.index(1)))
    strides.push_back(analyzer.simplify(stride));
  return strides;
}

/// Returns the strides of the shape that the buffer had.
std::vector<Expr> flatten_buffer(Arena& arena, Buffer& buffer) {
  const std::vector<Expr> strides = open_strides_of(arena, buffer);
  set_lengths(buffer, std::span(strides).first(1));
  buffer.alignments.clear();
  return {strides.begin() + 1, strides.end()};
}

/// `strides` are those of the buffers in scope. Copies of an allocation have one name, but may
/// differ in shape.
void flatten_block(Arena& arena, Block& block, Strides& strides) {
  for (Statement& statement : block) {
    rewrite_accesses(statement, [&](TensorName tensor, IndexList indices) {
      const std::vector<Expr>& apart = strides.at(tensor);
      Expr offset = arena.index(0);
      for (size_t i = 0; i < indices.size(); ++i) offset = offset + indices[i] * apart[i];
      return IndexList{offset};
    });
    if (auto* allocate = std::get_if<Allocate>(&statement))
      strides[allocate->buffer.name] = flatten_buffer(arena, allocate->buffer);
    for (Block* inner : blocks_of(statement)) flatten_block(arena, *inner, strides);
  }
}

}  // namespace

int64_t flat_bytes(const Buffer& buffer) {
  return byte_count(buffer.type, Shape{strides_of(buffer, buffer.shape, int64_t{1}).front()});
}

Expr open_bytes(const Buffer& buffer) {
  return open_strides_of(buffer.open_shape[0].arena(), buffer).front() * size_of(buffer.type);
}

void flatten(Kernel& kernel, const Analyzer& /*analyzer*/) {
  Strides strides;
  for (Buffer& parameter : kernel.parameters)
    strides[parameter.name] = flatten_buffer(*kernel.arena, parameter);
  for (Block* block : blocks_of(kernel)) flatten_block(*kernel.arena, *block, strides);
}

}  // namespace tilesmith::passes
