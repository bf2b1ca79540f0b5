// A GPU has vector loads and stores, and no vector arithmetic. So a vector loop is unrolled, and
// those of its accesses that are provably aligned and consecutive go through registers at once.
//
//   vector v<4                                  A.lanes[0] = A[t * 4], 4 wide
//     B[t * 4 + v] = A[t * 4 + v] * C[v * 2]  =>  unrolled v<4
//                                                 B.lanes[v] = A.lanes[v] * C[v * 2]
//                                               B[t * 4] = B.lanes[0], 4 wide

#include "arith/enumerate.h"
#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

constexpr int widest_bytes = 16;
/// Longer vector loops stay loops.
constexpr int64_t most_unrolled = 16;

LoopKind plain_kind(int64_t extent) {
  return extent <= most_unrolled ? LoopKind::Unrolled : LoopKind::Serial;
}

class VectorCopier {
 public:
  explicit VectorCopier(Launch& launch) {
    for_each_allocation(launch.body, [&](Allocate& allocate) {
      if (allocate.buffer.scope == Scope::Local) in_registers_.insert(allocate.buffer.name);
    });
  }

  void rewrite(For& loop, const Analyzer& analyzer) {
    const int64_t extent = loop.extent.int_value();
    loop.kind = plain_kind(extent);
    const auto* store = loop.body.size() == 1 ? std::get_if<Store>(loop.body.data()) : nullptr;
    if (store == nullptr || store->shuffle != 0) return;

    Arena& arena = loop.var.arena();
    for (const int32_t lanes : {4, 2}) {
      if (extent % lanes != 0) continue;
      For vectors{arena.var(loop.var.name() + ".vector"),
                  arena.index(extent / lanes),
                  plain_kind(extent / lanes),
                  {}};
      For one = slice(loop, 0, lanes);
      one.kind = LoopKind::Unrolled;
      substitute(one.body, {{loop.var, vectors.var * lanes + loop.var}});
      vectors.body = staged(std::move(one), inside(vectors, analyzer));
      if (vectors.body.empty()) continue;
      loop = std::move(vectors);
      return;
    }
  }

 private:
  /// Where the first lane accesses the buffer, if all the lanes make one vector in memory.
  Expr vector_start(TensorName tensor, Type type, Expr index, const For& loop,
                    const Analyzer& analyzer) const {
    const int64_t lanes = loop.extent.int_value();
    if (in_registers_.contains(tensor) || lanes * size_of(type) > widest_bytes ||
        !is_index_arithmetic(index))
      return {};
    const Expr first = analyzer.simplify(substitute(index, {{loop.var, index.arena().index(0)}}));
    const auto [modulus, remainder] = analyzer.congruence(first);
    const bool fits = modulus % lanes == 0 && remainder % lanes == 0 &&
                      analyzer.can_speculate(first + lanes) &&
                      inside(loop, analyzer).can_prove(eq(index, first + loop.var));
    return fits ? first : Expr();
  }

  /// Nothing if no access of the loop's one store is a vector.
  Block staged(For loop, const Analyzer& analyzer) {
    Arena& arena = loop.var.arena();
    const auto lanes = static_cast<int32_t>(loop.extent.int_value());
    const IndexList start = {arena.index(0)};
    const IndexList lane = {loop.var};
    std::vector<Buffer> registers;
    const auto add_registers = [&](TensorName tensor, Type type) {
      const TensorName name = arena.tensor(tensor.str() + ".lanes" + std::to_string(count_++));
      registers.push_back({.name = name, .type = type, .shape = {lanes}, .scope = Scope::Local});
      return name;
    };

    auto& store = std::get<Store>(loop.body[0]);
    Block block;
    Substitution from_registers;
    for (const auto& [load, guard] : guarded_loads_in(store.value)) {
      const Expr first =
          guard.is(1) ? vector_start(load.tensor(), load.type(), load[0], loop, analyzer) : Expr();
      if (!first) continue;
      const TensorName held = add_registers(load.tensor(), load.type());
      block.emplace_back(Store{.tensor = held,
                               .indices = start,
                               .value = with_operands(load, {&first, 1}),
                               .lanes = lanes});
      from_registers.emplace(load, arena.load(held, load.type(), lane));
    }
    store.value = substitute(store.value, from_registers);

    Block after;
    const Type type = store.value.type();
    if (const Expr first = vector_start(store.tensor, type, store.indices[0], loop, analyzer)) {
      const TensorName held = add_registers(store.tensor, type);
      after.emplace_back(Store{.tensor = store.tensor,
                               .indices = {first},
                               .value = arena.load(held, type, start),
                               .lanes = lanes});
      store.tensor = held;
      store.indices = lane;
    }
    if (registers.empty()) return {};
    block.emplace_back(std::move(loop));
    append(block, std::move(after));
    return allocating(std::move(registers), std::move(block));
  }

  std::set<TensorName> in_registers_;
  int count_ = 0;
};

}  // namespace

void copy_vectors(Kernel& kernel, const Analyzer& analyzer) {
  for_each_launch(kernel, [&](Launch& launch) {
    VectorCopier copier(launch);
    for_each_statement(launch.body, analyzer.with(launch.grid.axes),
                       [&](Statement& statement, const Analyzer& here) {
                         auto* loop = std::get_if<For>(&statement);
                         if (loop != nullptr && loop->kind == LoopKind::Vector)
                           copier.rewrite(*loop, here);
                       });
  });
}

}  // namespace tilesmith::passes
