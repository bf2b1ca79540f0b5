// Walks over a kernel's statements.
#pragma once

#include <functional>
#include <set>

#include "arith/analyzer.h"
#include "ir/kernel.h"
#include "ir/traverse.h"

namespace tilesmith {

inline std::array<Block*, 2> blocks_of(Kernel& kernel) {
  return {&kernel.setup, &kernel.body};
}

/// The blocks directly inside a statement.
std::vector<Block*> blocks_of(Statement& statement);
std::vector<const Block*> blocks_of(const Statement& statement);
/// The expressions directly in a statement, but for the variables that it binds.
std::vector<Expr*> expressions_of(Statement& statement);
std::vector<const Expr*> expressions_of(const Statement& statement);

/// Outer statements first.
void for_each_statement(Block& block, const std::function<void(Statement&)>& visit);
void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit);
/// Likewise, with what is known just outside each statement.
void for_each_statement(Block& block, const Analyzer& analyzer,
                        const std::function<void(Statement&, const Analyzer&)>& visit);

void for_each_allocation(Block& block, const std::function<void(Allocate&)>& visit);
void for_each_launch(Kernel& kernel, const std::function<void(Launch&)>& visit);
/// Replaces each statement by what `change` makes of it, inner statements first.
void replace_statements(Block& block, const std::function<Block(Statement)>& change);

void rewrite_expressions(Block& block, const Analyzer& analyzer,
                         Expr (*change)(const Analyzer&, Expr));
void substitute(Block& block, const Substitution& replacements);

using IndexList = std::vector<Expr>;
/// Changes the indices of every load and store, of those inside indices too.
void rewrite_accesses(Block& block, const std::function<IndexList(TensorName, IndexList)>& change);
/// Likewise in the statement itself, not counting the blocks inside it.
void rewrite_accesses(Statement& statement,
                      const std::function<IndexList(TensorName, IndexList)>& change);

/// Gives a buffer a new last dimension, and each of its accesses the index `last.var` there.
void add_dimension(Buffer& buffer, Block& accesses, const Axis& last);
/// Read or written by the statement itself, not counting the blocks inside it.
std::set<TensorName> tensors_in(const Statement& statement);
std::set<TensorName> tensors_accessed(const Block& block);
int64_t count_stores(Block& block);

/// What is known in the body of a loop.
Analyzer inside(const For& loop, const Analyzer& analyzer);
/// Likewise for a loop or a launch. Other statements add nothing.
Analyzer inside(const Statement& statement, const Analyzer& analyzer);
/// The iterations [first, first + count) of a loop, as a loop of the same kind.
For slice(const For& loop, int64_t first, int64_t count);

/// Braces would copy the statement.
Block block_of(Statement statement);
/// `body` inside an allocation of each buffer, the first innermost.
Block allocating(std::vector<Buffer> buffers, Block body);
void append(Block& block, Block more);

}  // namespace tilesmith
