// Moves each loop of virtual threads inwards, around the stores that differ between them. What they
// have in common, such as filling a shared tile, is then done once.
//
//   vthread.x v<2                     allocate S: f32[2]
//     allocate S: f32[]                 for k<8
//       for k<8                           Tile[...] = A[k, ...]
//         Tile[...] = A[k, ...]   =>      unrolled v<2
//         S[] += Tile[v, ...]               S[v] += Tile[v, ...]

#include <algorithm>

#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// A guard with all that it covers, a lone store, or a vector loop of those.
bool stays_whole(Statement& statement) {
  auto* loop = std::get_if<For>(&statement);
  if (loop != nullptr)
    return loop->kind == LoopKind::Vector && loop->body.size() == 1 && stays_whole(loop->body[0]);
  return !std::holds_alternative<Allocate>(statement);
}

/// What one of those does.
struct Piece {
  bool has_index = false;
  std::set<TensorName> used;
  std::set<TensorName> written;

  Piece(Statement& statement, Expr index) { add(statement, index); }

  bool differs(const std::set<TensorName>& differing) const {
    return has_index ||
           std::ranges::any_of(used, [&](TensorName t) { return differing.contains(t); });
  }

 private:
  void add(Statement& statement, Expr index) {
    for (const Expr* e : expressions_of(statement)) has_index = has_index || contains(*e, index);
    used.merge(tensors_in(statement));
    if (const auto* store = std::get_if<Store>(&statement)) written.insert(store->tensor);
    for (Block* block : blocks_of(statement)) {
      for (Statement& inner : *block) add(inner, index);
    }
  }
};

void for_each_piece(Block& block, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : block) {
    if (stays_whole(statement)) {
      visit(statement);
    } else {
      for_each_piece(*blocks_of(statement).front(), visit);
    }
  }
}

/// The tensors that virtual threads write differently.
std::set<TensorName> differing_tensors(For& loop) {
  std::vector<Piece> pieces;
  for_each_piece(loop.body,
                 [&](Statement& statement) { pieces.emplace_back(statement, loop.var); });
  std::set<TensorName> differing;
  for (size_t before = SIZE_MAX; differing.size() != before;) {
    before = differing.size();
    for (const Piece& piece : pieces) {
      if (piece.differs(differing)) differing.insert(piece.written.begin(), piece.written.end());
    }
  }
  return differing;
}

Block interleaved(Statement statement) {
  auto* loop = std::get_if<For>(&statement);
  if (loop == nullptr || !is_virtual(loop->kind)) return block_of(std::move(statement));

  const std::set<TensorName> differing = differing_tensors(*loop);
  for_each_allocation(loop->body, [&](Allocate& allocate) {
    if (differing.contains(allocate.buffer.name))
      add_dimension(allocate.buffer, allocate.body, {loop->var, loop->extent.int_value()});
  });
  for_each_piece(loop->body, [&](Statement& piece) {
    if (Piece(piece, loop->var).has_index)
      piece = For{loop->var, loop->extent, LoopKind::Unrolled, block_of(std::move(piece))};
  });
  return std::move(loop->body);
}

}  // namespace

void interleave_virtual_threads(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) replace_statements(*block, interleaved);
}

}  // namespace tilesmith::passes
