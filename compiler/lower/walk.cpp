#include "lower/walk.h"

#include "ir/build.h"
#include "ir/sizes.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

// Each is written once for statements that may be changed and for those that may not.

template <class Part>
std::vector<Part*> blocks_in(auto& statement) {
  if (auto* loop = std::get_if<For>(&statement)) return {&loop->body};
  if (auto* branch = std::get_if<If>(&statement)) return {&branch->then, &branch->otherwise};
  if (auto* allocate = std::get_if<Allocate>(&statement)) return {&allocate->body};
  if (auto* launch = std::get_if<Launch>(&statement)) return {&launch->body};
  return {};
}

template <class Part>
std::vector<Part*> expressions_in(auto& statement) {
  if (auto* loop = std::get_if<For>(&statement)) return {&loop->extent};
  if (auto* branch = std::get_if<If>(&statement)) return {&branch->condition};
  if (auto* assign = std::get_if<Assign>(&statement)) return {&assign->value};
  std::vector<Part*> found;
  if (auto* store = std::get_if<Store>(&statement)) {
    for (Part& index : store->indices) found.push_back(&index);
    found.push_back(&store->value);
    if (store->prefetch) found.push_back(&store->prefetch->byte);
  }
  if (auto* instruction = std::get_if<Instruction>(&statement)) {
    found.push_back(&instruction->result);
    for (Part& operand : instruction->operands) found.push_back(&operand);
    found.push_back(&instruction->guard);
    if (instruction->prefetch) found.push_back(&instruction->prefetch->byte);
  }
  return found;
}

void visit_all(auto& block, const auto& visit) {
  for (auto& statement : block) {
    visit(statement);
    for (auto* inner : blocks_of(statement)) visit_all(*inner, visit);
  }
}

}  // namespace

std::vector<Block*> blocks_of(Statement& statement) {
  return blocks_in<Block>(statement);
}
std::vector<const Block*> blocks_of(const Statement& statement) {
  return blocks_in<const Block>(statement);
}

std::vector<Expr*> expressions_of(Statement& statement) {
  return expressions_in<Expr>(statement);
}
std::vector<const Expr*> expressions_of(const Statement& statement) {
  return expressions_in<const Expr>(statement);
}

void for_each_statement(Block& block, const std::function<void(Statement&)>& visit) {
  visit_all(block, visit);
}
void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit) {
  visit_all(block, visit);
}

void for_each_statement(Block& block, const Analyzer& analyzer,
                        const std::function<void(Statement&, const Analyzer&)>& visit) {
  Analyzer here = analyzer;
  for (Statement& statement : block) {
    // Facts come from the statement as it was: a visitor may leave a form that says less.
    const std::vector<Expr*> own = expressions_of(statement);
    const Expr head = own.empty() ? Expr() : *own.front();
    visit(statement, here);
    match(
        statement, [&](For& loop) { for_each_statement(loop.body, inside(loop, here), visit); },
        [&](If& branch) {
          for_each_statement(branch.then, here.assuming(head), visit);
          if (!branch.otherwise.empty())
            for_each_statement(branch.otherwise, here.assuming(negation(head)), visit);
        },
        [&](Allocate& allocate) { for_each_statement(allocate.body, here, visit); },
        [&](Assign& assign) {
          if (head.type() == Type::Index) here = here.with(assign.var, here.bounds(head));
        },
        [&](Launch& launch) {
          for_each_statement(launch.body, here.with(launch.grid.axes), visit);
        },
        [](auto&) {});
  }
}

void for_each_allocation(Block& block, const std::function<void(Allocate&)>& visit) {
  for_each_statement(block, [&](Statement& statement) {
    if (auto* allocate = std::get_if<Allocate>(&statement)) visit(*allocate);
  });
}

void for_each_launch(Kernel& kernel, const std::function<void(Launch&)>& visit) {
  for (Block* block : blocks_of(kernel)) {
    for_each_statement(*block, [&](Statement& statement) {
      if (auto* launch = std::get_if<Launch>(&statement)) visit(*launch);
    });
  }
}

void replace_statements(Block& block, const std::function<Block(Statement)>& change) {
  Block replaced;
  for (Statement& statement : block) {
    for (Block* inner : blocks_of(statement)) replace_statements(*inner, change);
    append(replaced, change(std::move(statement)));
  }
  block = std::move(replaced);
}

void rewrite_expressions(Block& block, const Analyzer& analyzer,
                         Expr (*change)(const Analyzer&, Expr)) {
  for_each_statement(block, analyzer, [&](Statement& statement, const Analyzer& here) {
    for (Expr* e : expressions_of(statement)) *e = change(here, *e);
  });
}

void substitute(Block& block, const Substitution& replacements) {
  for_each_statement(block, [&](Statement& statement) {
    for (Expr* e : expressions_of(statement)) *e = substitute(*e, replacements);
  });
}

void rewrite_accesses(Block& block, const std::function<IndexList(TensorName, IndexList)>& change) {
  for_each_statement(block, [&](Statement& statement) { rewrite_accesses(statement, change); });
}

void rewrite_accesses(Statement& statement,
                      const std::function<IndexList(TensorName, IndexList)>& change) {
  const auto change_load = [&](Expr e) {
    if (e.op() != Op::Load) return e;
    return e.arena().load(e.tensor(), e.type(),
                          change(e.tensor(), {e.operands().begin(), e.operands().end()}));
  };
  for (Expr* e : expressions_of(statement)) {
    if (e->reads_memory()) *e = transform(*e, change_load);
  }
  if (auto* store = std::get_if<Store>(&statement))
    store->indices = change(store->tensor, std::move(store->indices));
}

void add_dimension(Buffer& buffer, Block& accesses, const Axis& last) {
  if (last.open || !buffer.open_shape.empty()) {
    buffer.open_shape = lengths_of(last.var.arena(), buffer);
    buffer.open_shape.push_back(last.length());
  }
  buffer.shape.push_back(last.extent);
  rewrite_accesses(accesses, [&](TensorName tensor, IndexList indices) {
    if (tensor == buffer.name) indices.push_back(last.var);
    return indices;
  });
}

std::set<TensorName> tensors_accessed(const Block& block) {
  std::set<TensorName> tensors;
  for_each_statement(block,
                     [&](const Statement& statement) { tensors.merge(tensors_in(statement)); });
  return tensors;
}

std::set<TensorName> tensors_in(const Statement& statement) {
  std::set<TensorName> tensors;
  for (const Expr* e : expressions_of(statement)) {
    for (const Expr load : loads_in(*e)) tensors.insert(load.tensor());
  }
  if (const auto* store = std::get_if<Store>(&statement)) tensors.insert(store->tensor);
  return tensors;
}

int64_t count_stores(Block& block) {
  int64_t count = 0;
  for_each_statement(block, [&](Statement& statement) {
    count += std::holds_alternative<Store>(statement) ? 1 : 0;
  });
  return count;
}

Analyzer inside(const For& loop, const Analyzer& analyzer) {
  const Analyzer in_range = analyzer.with(loop.var, {0, analyzer.bounds(loop.extent).max - 1});
  return loop.extent.is_const() ? in_range : in_range.assuming(lt(loop.var, loop.extent));
}

Analyzer inside(const Statement& statement, const Analyzer& analyzer) {
  if (const auto* loop = std::get_if<For>(&statement)) return inside(*loop, analyzer);
  const auto* launch = std::get_if<Launch>(&statement);
  return launch != nullptr ? analyzer.with(launch->grid.axes) : analyzer;
}

For slice(const For& loop, int64_t first, int64_t count) {
  For part{.var = loop.var,
           .extent = loop.var.arena().index(count),
           .kind = loop.kind,
           .body = loop.body};
  if (first != 0) substitute(part.body, {{loop.var, loop.var + first}});
  return part;
}

Block block_of(Statement statement) {
  Block block;
  block.push_back(std::move(statement));
  return block;
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

Block allocating(std::vector<Buffer> buffers, Block body) {
  for (Buffer& buffer : buffers)
    body = block_of(Allocate{.buffer = std::move(buffer), .body = std::move(body)});
  return body;
}

}  // namespace tilesmith
