#include "codegen/transposes.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

namespace tilesmith {
namespace {

using llvm::Value;

constexpr int64_t least_side = 4;
constexpr int64_t widest_square = 16;
/// The loop is written out.
constexpr int64_t most_iterations = 64;
constexpr int64_t most_nodes = 2048;
constexpr size_t most_turned_loads = 2;

template <class Kind>
const Kind* only_statement(const Block& block) {
  return block.size() == 1 ? std::get_if<Kind>(block.data()) : nullptr;
}

/// Zipping the upper half of a square's rows with the lower, once for each bit of its side,
/// transposes it.
std::vector<Value*> transposed(Builder& b, std::vector<Value*> rows, unsigned width) {
  const auto height = static_cast<unsigned>(rows.size());
  rows.resize(std::bit_ceil(height), llvm::PoisonValue::get(rows[0]->getType()));
  const auto zip = llvm::createInterleaveMask(width, 2);
  const size_t half = rows.size() / 2;
  for (size_t round = 1; round <= half; round *= 2) {
    std::vector<Value*> zipped;
    for (size_t row = 0; row < half; ++row) {
      for (const auto part :
           {llvm::ArrayRef(zip).take_front(width), llvm::ArrayRef(zip).take_back(width)})
        zipped.push_back(b.CreateShuffleVector(rows[row], rows[row + half], part));
    }
    rows = std::move(zipped);
  }
  // The columns now follow one another through the rows.
  std::vector<Value*> result;
  for (unsigned column = 0; column < width; ++column) {
    const size_t first = column * rows.size();
    const auto parts =
        llvm::ArrayRef(rows).slice(first / width, std::max<size_t>(rows.size() / width, 1));
    Value* joined = parts.size() == 1 ? parts[0] : llvm::concatenateVectors(b, parts);
    result.push_back(
        b.CreateShuffleVector(joined, llvm::createSequentialMask(first % width, height, 0)));
  }
  return result;
}

}  // namespace

std::vector<std::unordered_map<Expr, Value*>> turned_loads(const For& loop, Builder& builder,
                                                           Frame frame, const Cpu& cpu) {
  const auto* lanes = only_statement<For>(loop.body);
  const auto* store = lanes != nullptr ? only_statement<Store>(lanes->body) : nullptr;
  if (store == nullptr || loop.kind != LoopKind::Serial || lanes->kind != LoopKind::Vector ||
      frame.active.count != 1 || !lanes->extent.is_const())
    return {};
  const int64_t count = loop.extent.int_value();
  const int64_t height = lanes->extent.int_value();
  if (std::min(count, height) < least_side || count > most_iterations) return {};
  int64_t nodes = 0;
  for_each_node(store->value, [&](Expr /*node*/) { ++nodes; });
  if (count * nodes > most_nodes) return {};

  const auto offset_along = [&](Expr load, Expr var) {
    for (const Expr own : {loop.var, lanes->var})
      frame.variables[own] = {builder.getInt64(0), own == var ? 1 : 0};
    frame.active = {.count = 2};
    return ExprEmitter(builder, frame, cpu).emit(load[0]);
  };
  std::vector<std::unordered_map<Expr, Value*>> iterations;
  for (const auto [load, guard] : guarded_loads_in(store->value)) {
    // A division of both variables could be linear in each where the other is 0.
    bool is_affine = !load[0].reads_memory();
    for_each_node(load[0], [&](Expr e) {
      const bool varies = contains(e, loop.var) || contains(e, lanes->var);
      const bool scales = e.op() == Op::Mul && (e[0].is_const() || e[1].is_const());
      is_affine &= !varies || e.op() == Op::Var || e.op() == Op::Add || e.op() == Op::Sub || scales;
    });
    if (!is_affine || !guard.is(1) || load.tensor() == store->tensor ||
        (!iterations.empty() && iterations[0].size() == most_turned_loads))
      continue;
    const Lanes down = offset_along(load, lanes->var);
    if (offset_along(load, loop.var).stride != 1 || (down.stride >= -1 && down.stride <= 1))
      continue;

    iterations.resize(count);
    // LLVM fails to select some shuffles of rows whose length is no power of two, so the last
    // square overlaps the one before it.
    const auto widest = std::bit_floor(static_cast<unsigned>(std::min(widest_square, count)));
    for (int64_t done = 0; done < count; done += widest) {
      const auto left = static_cast<unsigned>(std::max(least_side, count - done));
      const unsigned columns = std::min(widest, std::bit_ceil(left));
      const int64_t first = std::min(done, count - columns);
      std::vector<Value*> rows;
      for (int64_t row = 0; row < height; ++row) {
        Value* start = builder.CreateAdd(down.value, builder.getInt64((row * down.stride) + first));
        rows.push_back(tilesmith::load(builder, frame.buffers.at(load.tensor()), {start, 1},
                                       {.count = columns}));
      }
      for (int64_t column = first; Value* values : transposed(builder, std::move(rows), columns))
        iterations[column++].emplace(load, values);
    }
  }
  return iterations;
}

}  // namespace tilesmith
