#include "oracle/interpret/kernel_walk.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/text/print.h"
#include "oracle/semantics/scalar.h"
#include "support/overloaded.h"

namespace tilesmith::oracle {

int64_t offset_in(const Buffer& buffer, std::span<const int64_t> indices) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis] < 0 || indices[axis] >= buffer.shape[axis]) {
      throw Fault{Finding::Kind::OutOfBounds,
                  fmt::format("{}[{}] lies outside {}", buffer.name.str(), fmt::join(indices, ", "),
                              to_string(buffer.type, buffer.shape))};
    }
    offset = (offset * buffer.shape[axis]) + indices[axis];
  }
  return offset;
}

int64_t value_in(const Array& values, int64_t offset) {
  return is_float(values.type()) ? std::bit_cast<int64_t>(values.float_at(offset))
                                 : values.int_at(offset);
}

void fail_at(Finding::Kind kind, const Buffer& buffer, int64_t offset, std::string_view what) {
  throw Fault{kind, fmt::format("{} {}", element_name(buffer.name, buffer.shape, offset), what)};
}

KernelWalk::KernelWalk(const Kernel& kernel, int64_t limit)
    : kernel_(kernel),
      budget_(limit),
      graph_([this](Expr load) { return find(load.tensor(), load.operands().size()); },
             /*memory_changes=*/true) {}

KernelWalk::Handle KernelWalk::add(const Buffer& buffer, std::optional<int64_t> offset) {
  const bool tracked = buffer.role == Role::Let || buffer.role == Role::Output;
  if (tracked && element_count(buffer.shape) > budget_) throw OverLimit{};
  declare(buffer, offset);
  buffers_.push_back(&buffer);
  return visible_.emplace_back(buffers_.size() - 1);
}

KernelWalk::Handle KernelWalk::find(TensorName name, size_t rank) const {
  const auto found = std::find_if(visible_.rbegin(), visible_.rend(),
                                  [&](Handle handle) { return buffers_[handle]->name == name; });
  if (found == visible_.rend() || buffers_[*found]->shape.size() != rank) {
    internal_error(fmt::format("no buffer {} of rank {} is in scope", name.str(), rank));
  }
  return *found;
}

std::vector<KernelWalk::Action> KernelWalk::prepare(const Block& block) {
  const size_t depth = graph_.scope_depth();
  std::vector<Action> actions;
  actions.reserve(block.size());
  for (const Statement& statement : block) actions.push_back(prepare(statement));
  graph_.leave_scope(depth);
  return actions;
}

KernelWalk::Action KernelWalk::prepare(const Statement& statement) {
  Action action{.statement = &statement};
  match(
      statement,
      [&](const For& loop) {
        action.value = graph_.add(loop.extent);
        action.variable = graph_.bind(loop.var);
        action.body = prepare(loop.body);
        graph_.leave_scope(graph_.scope_depth() - 1);
      },
      [&](const If& branch) {
        action.value = graph_.add(branch.condition);
        action.body = prepare(branch.then);
        action.otherwise = prepare(branch.otherwise);
      },
      [&](const Allocate& allocate) {
        action.buffer = add(allocate.buffer, allocate.offset);
        action.is_collective = allocate.buffer.scope != Scope::Local;
        graph_.forget_tensors();
        action.body = prepare(allocate.body);
        visible_.pop_back();
        graph_.forget_tensors();
      },
      [&](const Assign& assign) {
        action.value = graph_.add(assign.value);
        action.variable = graph_.bind(assign.var);
      },
      [&](const Store& store) {
        action.buffer = find(store.tensor, store.indices.size());
        action.value = graph_.add(store.value);
        for (const Expr index : store.indices) action.indices.push_back(graph_.add(index));
        action.is_collective = store.shuffle != 0 || buffers_[action.buffer]->scope != Scope::Local;
      },
      [&](const Launch& launch) {
        for (const Axis& axis : launch.grid.axes) action.indices.push_back(graph_.bind(axis.var));
        action.body = prepare(launch.body);
        graph_.leave_scope(graph_.scope_depth() - launch.grid.axes.size());
      },
      [&](const Barrier&) { action.is_collective = true; });
  for (const auto* inner : {&action.body, &action.otherwise})
    action.is_collective =
        action.is_collective || std::ranges::any_of(*inner, &Action::is_collective);
  return action;
}

std::span<const int64_t> KernelWalk::values(std::span<const Slot> slots) {
  // An index may itself hold a load, so all are computed before any is gathered.
  for (const Slot slot : slots) value(slot);
  indices_.clear();
  for (const Slot slot : slots) indices_.push_back(values_[slot]);
  return indices_;
}

int64_t KernelWalk::compute(const ExprGraph::Node& node) {
  switch (node.op) {
    case Op::Const: return node.source.int_value();
    case Op::Load: return read(node.first, values(graph_.operands(node)));
    case Op::Select: return value(graph_.operands(node)[value(node.first) != 0 ? 1 : 2]);
    case Op::Cast: return converted(node.operand_type, node.type, value(node.first));
    default: break;
  }
  const int64_t a = value(node.first);
  const int64_t b = value(node.second);
  if (node.op == Op::Fma || node.op == Op::MulAdd) {
    const double c = as_float(value(graph_.operands(node)[2]));
    return as_bits(node.type, fused(node.type, as_float(a), as_float(b), c));
  }
  if (is_float(node.type))
    return as_bits(node.type, float_operation(node.op, as_float(a), as_float(b)));
  if (is_float(node.operand_type))
    return float_comparison(node.op, as_float(a), as_float(b)) ? 1 : 0;
  if (const auto result = integer_operation(node.op, node.operand_type, a, b)) return *result;
  throw Fault{Finding::Kind::IndexFault,
              to_string(node.source) + (b == 0 ? " divides by zero" : " overflows 64 bits")};
}

void KernelWalk::run_phases(const Arrays& inputs) {
  for (const Buffer& parameter : kernel_.parameters) add(parameter, std::nullopt);
  const std::vector<Action> setup = prepare(kernel_.setup);
  const std::vector<Action> body = prepare(kernel_.body);
  values_.resize(graph_.size());

  const auto give = [&](Role role) {
    for (const Handle handle : visible_) {
      const Buffer& buffer = *buffers_[handle];
      if (buffer.role != role) continue;
      const Array* given = role < Role::Let ? &inputs.at(buffer.name.str()) : nullptr;
      invariant(given == nullptr ||
                    (given->type() == buffer.type && given->size() == element_count(buffer.shape)),
                "a parameter has changed its type or its size");
      provide(handle, given);
    }
  };
  // `setup` sees no input or output, and what it leaves must serve every later run.
  give(Role::Const);
  give(Role::Let);
  perform(setup);
  for (const Handle handle : visible_) {
    if (buffers_[handle]->role == Role::Let) freeze(handle);
  }
  give(Role::Input);
  give(Role::Output);
  perform(body);
}

Array KernelWalk::contents(Handle handle) const {
  const Buffer& buffer = *buffers_[handle];
  Array all(buffer.type, buffer.shape);
  for (int64_t offset = 0; offset < all.size(); ++offset) {
    const std::optional<int64_t> bits = result(handle, offset);
    if (!bits) fail_at(Finding::Kind::UnwrittenOutput, buffer, offset, "is never written");
    if (is_float(buffer.type)) {
      all.set_float(offset, as_float(*bits));
    } else {
      all.set_int(offset, *bits);
    }
  }
  return all;
}

std::string KernelWalk::whereabouts() const {
  std::string text;
  for (const Slot loop : running_loops)
    text += fmt::format(", {}{} = {}", text.empty() ? "at " : "", graph_[loop].source.name(),
                        values_[loop]);
  return text;
}

Execution KernelWalk::run(const Arrays& inputs) {
  Execution execution;
  try {
    run_phases(inputs);
    for (const Handle handle : visible_) {
      if (buffers_[handle]->role == Role::Output)
        execution.outputs.emplace(buffers_[handle]->name.str(), contents(handle));
    }
  } catch (Fault& fault) {
    fault.message += whereabouts();
    return {.fault = std::move(fault)};
  }
  for (auto handle = static_cast<Handle>(visible_.size()); handle < buffers_.size(); ++handle)
    execution.usage.push_back(usage(handle));
  return execution;
}

}  // namespace tilesmith::oracle
