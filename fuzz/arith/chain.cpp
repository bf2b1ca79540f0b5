#include <fmt/core.h>

#include "fuzz/arith/generate.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith::fuzz {
namespace {

constexpr int max_chain_steps = 12;
/// Each fusion doubles the text, though not the graph.
constexpr int64_t max_chain_nodes = 300;

class Chain {
 public:
  explicit Chain(Choices& choices) : choices_(choices) {
    Ask& ask = question_.asks.emplace_back(Ask{.condition = question_.arena->boolean(true)});
    for (int64_t rank = choices.between(1, 4); rank > 0; --rank) {
      ask.shape.push_back(choices.pick({8, 1, 2, 3, 6, 7, 12, 16, 30, 64}));
      ask.indices.push_back(add_loop(ask.shape.back()));
    }
  }

  Question grow() && {
    for (int64_t steps = choices_.between(2, max_chain_steps);
         steps > 0 && size() < max_chain_nodes; --steps) {
      if (question_.loops.size() > 1 && choices_.chance(2, 5)) {
        fuse();
      } else {
        split();
      }
    }
    return std::move(question_);
  }

 private:
  int64_t size() {
    int64_t nodes = 0;
    for (const Expr* e : question_.expressions()) nodes += tree_size(*e);
    return nodes;
  }

  Expr add_loop(int64_t extent) {
    return question_.loops.emplace_back(question_.arena->var(fmt::format("l{}", names_++)), extent)
        .var;
  }

  Axis take_loop() {
    const auto place =
        question_.loops.begin() + choices_.between(0, std::ssize(question_.loops) - 1);
    const Axis loop = *place;
    question_.loops.erase(place);
    return loop;
  }

  void replace(const Substitution& bindings) {
    for (Expr* e : question_.expressions()) *e = substitute(*e, bindings);
  }

  void split() {
    const Axis loop = take_loop();
    const int64_t factor = choices_.pick({2, 4, 1, 3, 5, 8, 16});
    const int64_t tiles = ceil_div(loop.extent, factor) + (choices_.chance(1, 10) ? 1 : 0);
    const Expr outer = add_loop(tiles);
    const Expr joined = (outer * factor) + add_loop(factor);
    replace({{loop.var, joined}});
    Expr& guard = question_.asks[0].condition;
    if (tiles * factor != loop.extent) guard = both(guard, lt(joined, loop.extent));
  }

  void fuse() {
    const Axis outer = take_loop();
    const Axis inner = take_loop();
    const Expr fused = add_loop(outer.extent * inner.extent);
    replace(
        {{outer.var, floordiv(fused, inner.extent)}, {inner.var, floormod(fused, inner.extent)}});
  }

  Choices& choices_;
  Question question_{.origin = "chain"};
  int names_ = 0;
};

}  // namespace

Question draw_chain(Choices& choices) {
  return Chain(choices).grow();
}

}  // namespace tilesmith::fuzz
