// Computes each index division once, in the outermost loop that has all its variables.
//
//   for f<12                            for f<12
//     for k<64                    =>      t0 = f // 4
//       S[f] += A[f // 4 * 64 + k]        for k<64
//                                           S[f] += A[t0 * 64 + k]
//
// Cheaper arithmetic is left to LLVM, which folds much of it into addresses.

#include <algorithm>

#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

class Hoister {
 public:
  void hoist_in(Block& block, const Analyzer& analyzer) {
    for (Statement& statement : block) {
      if (auto* loop = std::get_if<For>(&statement)) {
        hoist_into(loop->body, {loop->var}, inside(*loop, analyzer));
      } else if (auto* launch = std::get_if<Launch>(&statement)) {
        hoist_into(launch->body, variables_of(launch->grid.axes), inside(statement, analyzer));
      } else {
        for (Block* inner : blocks_of(statement)) hoist_in(*inner, analyzer);
      }
    }
  }

 private:
  void hoist_into(Block& block, const std::vector<Expr>& bound, Analyzer analyzer) {
    const size_t outer_variables = in_scope_.size();
    in_scope_.insert(in_scope_.end(), bound.begin(), bound.end());
    Substitution named;
    Block body;
    for (const Expr division : divisions_in(block, analyzer)) {
      // The variable of every loop has a dot in its name, so this is none of them.
      const Expr var = division.arena().var("t" + std::to_string(count_++));
      body.emplace_back(Assign{var, substitute(division, named)});
      named.emplace(division, var);
      analyzer = analyzer.with(var, analyzer.bounds(division));
      in_scope_.push_back(var);
    }
    if (!named.empty()) substitute(block, named);
    hoist_in(block, analyzer);
    append(body, std::move(block));
    block = std::move(body);
    in_scope_.resize(outer_variables);
  }

  /// Those that can be computed at the top of the block, the inner before the outer.
  std::vector<Expr> divisions_in(Block& block, const Analyzer& analyzer) const {
    std::vector<Expr> found;
    const auto is_in_scope = [&](Expr var) { return std::ranges::count(in_scope_, var) > 0; };
    for_each_statement(block, [&](Statement& statement) {
      for (const Expr* root : expressions_of(statement)) {
        for_each_node(*root, [&](Expr e) {
          if (is_integer_division(e.op()) && e.type() == Type::Index &&
              std::ranges::count(found, e) == 0)
            found.push_back(e);
        });
      }
    });
    std::erase_if(found, [&](Expr e) {
      return !std::ranges::all_of(variables_in(e), is_in_scope) || !analyzer.can_speculate(e);
    });
    return found;
  }

  std::vector<Expr> in_scope_;
  int count_ = 0;
};

}  // namespace

void hoist_indices(Kernel& kernel, const Analyzer& analyzer) {
  for (Block* block : blocks_of(kernel)) Hoister().hoist_in(*block, analyzer);
}

}  // namespace tilesmith::passes
