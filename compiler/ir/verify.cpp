#include "ir/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/intrinsics.h"
#include "ir/traverse.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

/// What is in scope, and the checks that programs and kernels share.
class Verifier {
 public:
  Verifier(std::string_view culprit, std::span<const Buffer> buffers) : culprit_(culprit) {
    for (const Buffer& buffer : buffers) declare(buffer);
  }

  void check(const std::vector<Node>& body, uint32_t ids_used) {
    for (const Node& node : body) {
      const uint32_t id = std::visit([](const auto& entity) { return entity.id.value; }, node);
      expect(id < ids_used && ids_.insert(id).second, "an id is not unique");
      match(
          node, [&](const Stage& stage) { check(stage); },
          [&](const Loop& loop) {
            expect(loop.extent.is_const() && loop.extent.int_value() >= 0,
                   "a loop has no constant extent:", loop.var.name());
            expect(!loop.body.empty(), "a loop is empty:", loop.var.name());
            expect(loop_variables_.insert(loop.var).second, "two loops have the variable",
                   loop.var.name());
            declare(loop.var);
            check(loop.body, ids_used);
            variables_.pop_back();
          });
    }
  }

  void check(const Block& block) {
    const size_t outer_variables = variables_.size();
    for (const Statement& statement : block) {
      std::visit([&](const auto& alternative) { check(alternative); }, statement);
    }
    variables_.resize(outer_variables);
  }

  void hold_launches_to(const GpuLimits& limits) { limits_ = &limits; }

  void check_all_written() const {
    for (const Buffer* buffer : buffers_) {
      expect(buffer->role < Role::Let || written_.contains(buffer->name), "no stage writes",
             buffer->name.str());
    }
  }

 private:
  void expect(bool holds, std::string_view what, std::string_view name = {}) const {
    if (!holds)
      throw InternalError(fmt::format("{} broke the program: {} {}", culprit_, what, name));
  }

  void declare(const Buffer& buffer) {
    expect(std::ranges::count(buffers_, buffer.name, &Buffer::name) == 0, "two buffers are named",
           buffer.name.str());
    expect(buffer.role == Role::Let || buffer.scope == Scope::Global,
           "a tensor of the caller's has a scope:", buffer.name.str());
    buffers_.push_back(&buffer);
  }

  void declare(Expr var) {
    expect(var.op() == Op::Var, "something that is no variable is bound");
    expect(std::ranges::count(variables_, var) == 0, "a variable is bound twice:", var.name());
    variables_.push_back(var);
  }

  const Buffer& buffer_named(TensorName name) const {
    const auto found = std::ranges::find(buffers_, name, &Buffer::name);
    expect(found != buffers_.end(), "no buffer in scope is named", name.str());
    return **found;
  }

  const Buffer& accessed(TensorName name, Type type, size_t rank) const {
    const Buffer& buffer = buffer_named(name);
    expect(buffer.type == type && buffer.shape.size() == rank,
           "an access has the wrong type or rank for", name.str());
    return buffer;
  }

  void check_written(TensorName name, Type type, size_t rank) {
    expect(accessed(name, type, rank).role >= Role::Let,
           "an input or a const is written:", name.str());
    written_.insert(name);
  }

  void check(Expr root, Type type, std::span<const Expr> variables) const {
    expect(root.type() == type, "an expression is not of type", to_string(type));
    for_each_node(root, [&](Expr e) {
      if (e.op() == Op::Load) accessed(e.tensor(), e.type(), e.operands().size());
      if (e.op() == Op::Var)
        expect(std::ranges::count(variables, e) > 0, "a variable is not bound:", e.name());
    });
  }

  void check(const Stage& stage) {
    const Definition& definition = stage.definition;
    const std::string& name = stage.tensor.str();
    const bool gives_index = definition.reducer && finds_index(*definition.reducer);
    Type type = gives_index ? Type::I64 : definition.value.type();
    // The terms of a reduction may be partial results, which are as wide as its accumulator.
    const Type stored = buffer_named(stage.tensor).type;
    if (definition.reducer && accumulator_type(*definition.reducer, stored) == type) type = stored;
    check_written(stage.tensor, type, definition.axes.size());
    expect(
        accessed(stage.tensor, type, definition.axes.size()).shape == extents_of(definition.axes),
        "the axes do not match the shape of", name);
    expect(buffer_named(stage.tensor).open_shape == open_shape_of(definition.axes),
           "the axes do not match the lengths of", name);
    expect(stage.bindings.size() == definition.axes.size() &&
               stage.reduction_bindings.size() == definition.reduction_axes.size(),
           "axes and bindings differ in number for", name);
    expect(definition.reduction_axes.empty() ==
               (!definition.reducer || stage.part == Stage::Part::Start),
           "reduction axes do not match the reducer of", name);

    std::vector<Expr> axes = variables_of(definition.axes);
    for (const Axis& axis : definition.reduction_axes) axes.push_back(axis.var);
    check(definition.value, definition.value.type(), axes);
    for (const Expr binding : stage.bindings) check(binding, Type::Index, variables_);
    for (const Expr binding : stage.reduction_bindings) check(binding, Type::Index, variables_);
    check(stage.predicate, Type::Bool, variables_);
    expect(!stage.predicate.reads_memory() &&
               std::ranges::none_of(stage.bindings, &Expr::reads_memory),
           "data decides the iteration domain of", name);
  }

  void check(const For& loop) {
    check(loop.extent, Type::Index, variables_);
    declare(loop.var);
    check(loop.body);
    variables_.pop_back();
  }

  void check(const If& branch) {
    check(branch.condition, Type::Bool, variables_);
    check(branch.then);
    check(branch.otherwise);
  }

  void check(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    if (in_launch_ && limits_ != nullptr && buffer.scope != Scope::Shared) {
      expect(buffer.scope == Scope::Local, "a launch allocates the global", buffer.name.str());
      const auto registers = limits_->registers_a_thread;
      expect(!registers || byte_count(buffer.type, buffer.shape) <= 4 * *registers,
             "a thread's registers cannot hold", buffer.name.str());
    }
    declare(buffer);
    check(allocate.body);
    buffers_.pop_back();
  }

  void check(const Assign& assign) {
    check(assign.value, assign.var.type(), variables_);
    declare(assign.var);
  }

  void check(const Launch& launch) {
    for (const Axis& axis : launch.grid.axes) {
      expect(axis.extent > 0, "a launch is empty along", axis.var.name());
      declare(axis.var);
    }
    in_launch_ = true;
    check(launch.body);
    in_launch_ = false;
    variables_.resize(variables_.size() - launch.grid.axes.size());
  }

  void check(const Instruction& instruction) { check(Block{nest_of(instruction)}); }

  void check(const Barrier& /*barrier*/) const { expect(in_launch_, "a barrier is in no launch"); }

  void check(const Store& store) {
    expect(in_launch_ || (store.shuffle == 0 && store.lanes == 1),
           "a shuffle or a vector copy is in no launch:", store.tensor.str());
    expect(store.lanes == 1 || (store.value.op() == Op::Load && store.indices.size() == 1),
           "a vector store is no copy between flat buffers:", store.tensor.str());
    check_written(store.tensor, store.value.type(), store.indices.size());
    for (const Expr index : store.indices) check(index, Type::Index, variables_);
    check(store.value, store.value.type(), variables_);
    if (store.prefetch) check(store.prefetch->byte, Type::Index, variables_);
  }

  std::string_view culprit_;
  std::vector<const Buffer*> buffers_;
  std::vector<Expr> variables_;
  std::set<uint32_t> ids_;
  std::set<Expr> loop_variables_;
  std::set<TensorName> written_;
  bool in_launch_ = false;
  const GpuLimits* limits_ = nullptr;
};

}  // namespace

void verify(const Program& program, std::string_view culprit) {
  Verifier verifier(culprit, program.buffers);
  verifier.check(program.body, program.ids_used);
  verifier.check_all_written();
}

void verify(const Kernel& kernel, std::string_view culprit) {
  Verifier verifier(culprit, kernel.parameters);
  verifier.check(kernel.setup);
  verifier.check(kernel.body);
}

void verify_lowered(const Kernel& kernel, std::string_view culprit) {
  Verifier verifier(culprit, kernel.parameters);
  verifier.hold_launches_to(kernel.target.limits);
  verifier.check(kernel.setup);
  verifier.check(kernel.body);
}

}  // namespace tilesmith
