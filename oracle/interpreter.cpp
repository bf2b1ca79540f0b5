#include "oracle/interpreter.h"

#include <fmt/core.h>

#include "ir/print.h"
#include "oracle/expr_graph.h"
#include "oracle/memory.h"
#include "oracle/scalar.h"
#include "support/overloaded.h"

namespace tilesmith::oracle {
namespace {

using Slot = ExprGraph::Slot;

struct OverLimit {};

/// A statement with its expressions and its buffer looked up.
struct Action {
  const Statement* statement;
  Slot variable = 0;
  Slot value = 0;  ///< An extent, a condition, or what is assigned or stored.
  Memory::Handle buffer = 0;
  std::vector<Slot> indices;
  std::vector<Action> body;
  std::vector<Action> otherwise;
};

double as_float(int64_t bits) {
  return std::bit_cast<double>(bits);
}

int64_t as_bits(Type type, double value) {
  return std::bit_cast<int64_t>(nearest(type, value));
}

int64_t converted(Type from, Type to, int64_t x) {
  if (is_float(from)) {
    return is_float(to) ? as_bits(to, as_float(x)) : float_to_integer(to, as_float(x));
  }
  return is_float(to) ? as_bits(to, integer_to_float(from, to, x))
                      : integer_to_integer(from, to, x);
}

class Interpreter {
 public:
  Interpreter(const Kernel& kernel, int64_t limit)
      : kernel_(kernel),
        budget_(limit),
        memory_(kernel.workspace),
        graph_([this](Expr load) { return find(load.tensor(), load.operands().size()); },
               /*memory_changes=*/true) {}

  Execution run(const Arrays& inputs);

 private:
  Memory::Handle declare(const Buffer& buffer);
  Memory::Handle find(TensorName name, size_t rank) const;
  std::vector<Action> prepare(const Block& block);
  Action prepare(const Statement& statement);

  void run_phases(const Arrays& inputs);
  void perform(const std::vector<Action>& actions);
  void run_loop(const For& loop, const Action& action);
  void set(Slot variable, int64_t value);
  /// Calls `access` with the values of `indices`.
  template <class Access>
  auto at(std::span<const Slot> indices, Access access);

  int64_t value(Slot slot) {
    if (graph_.claim(slot)) values_[slot] = compute(graph_[slot]);
    return values_[slot];
  }
  int64_t compute(const ExprGraph::Node& node);

  const Kernel& kernel_;
  int64_t budget_;
  Memory memory_;
  ExprGraph graph_;
  std::vector<Memory::Handle> visible_;
  std::vector<Memory::Handle> allocations_;
  std::vector<int64_t> values_;
  std::vector<int64_t> indices_;
  std::vector<Slot> running_loops_;
};

Memory::Handle Interpreter::declare(const Buffer& buffer) {
  const bool tracked = buffer.role == Role::Let || buffer.role == Role::Output;
  if (tracked && element_count(buffer.shape) > budget_) throw OverLimit{};
  return visible_.emplace_back(memory_.declare(buffer));
}

Memory::Handle Interpreter::find(TensorName name, size_t rank) const {
  const auto found = std::find_if(visible_.rbegin(), visible_.rend(), [&](Memory::Handle handle) {
    return memory_.buffer(handle).name == name;
  });
  if (found == visible_.rend() || memory_.buffer(*found).shape.size() != rank) {
    internal_error(fmt::format("no buffer {} of rank {} is in scope", name.str(), rank));
  }
  return *found;
}

std::vector<Action> Interpreter::prepare(const Block& block) {
  const size_t depth = graph_.scope_depth();
  std::vector<Action> actions;
  actions.reserve(block.size());
  for (const Statement& statement : block) actions.push_back(prepare(statement));
  graph_.leave_scope(depth);
  return actions;
}

Action Interpreter::prepare(const Statement& statement) {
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
        action.buffer = allocations_.emplace_back(declare(allocate.buffer));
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
      });
  return action;
}

void Interpreter::set(Slot variable, int64_t value) {
  values_[variable] = value;
  graph_.changed(variable);
}

template <class Access>
auto Interpreter::at(std::span<const Slot> indices, Access access) {
  // An index may itself hold a load, so all are computed before any is gathered.
  for (const Slot index : indices) value(index);
  indices_.clear();
  for (const Slot index : indices) indices_.push_back(values_[index]);
  return access(indices_);
}

int64_t Interpreter::compute(const ExprGraph::Node& node) {
  switch (node.op) {
    case Op::Const: return node.source.int_value();
    case Op::Load:
      return at(graph_.operands(node), [&](std::span<const int64_t> indices) {
        return memory_.read(node.first, indices);
      });
    case Op::Select: return value(graph_.operands(node)[value(node.first) != 0 ? 1 : 2]);
    case Op::Cast: return converted(node.operand_type, node.type, value(node.first));
    default: break;
  }
  const int64_t a = value(node.first);
  const int64_t b = value(node.second);
  if (is_float(node.type))
    return as_bits(node.type, float_operation(node.op, as_float(a), as_float(b)));
  if (is_float(node.operand_type))
    return float_comparison(node.op, as_float(a), as_float(b)) ? 1 : 0;
  if (const auto result = integer_operation(node.op, node.operand_type, a, b)) return *result;
  throw Fault{Finding::Kind::IndexFault,
              to_string(node.source) + (b == 0 ? " divides by zero" : " overflows 64 bits")};
}

void Interpreter::run_loop(const For& loop, const Action& action) {
  const int64_t extent = value(action.value);
  const bool independent = loop.kind == LoopKind::Parallel || loop.kind == LoopKind::Vector;
  if (independent) memory_.begin_loop(loop);
  running_loops_.push_back(action.variable);
  for (int64_t iteration = 0; iteration < extent; ++iteration) {
    if (--budget_ < 0) throw OverLimit{};
    if (independent) memory_.begin_iteration();
    set(action.variable, iteration);
    perform(action.body);
  }
  running_loops_.pop_back();
  if (independent) memory_.end_loop();
}

void Interpreter::perform(const std::vector<Action>& actions) {
  for (const Action& action : actions) {
    if (--budget_ < 0) throw OverLimit{};
    graph_.forget_loads();
    match(
        *action.statement, [&](const For& loop) { run_loop(loop, action); },
        [&](const If&) { perform(value(action.value) != 0 ? action.body : action.otherwise); },
        [&](const Allocate& allocate) {
          memory_.allocate(action.buffer, allocate.offset);
          perform(action.body);
          memory_.release(action.buffer);
        },
        [&](const Assign&) { set(action.variable, value(action.value)); },
        [&](const Store&) {
          const int64_t stored = value(action.value);
          at(action.indices, [&](std::span<const int64_t> indices) {
            memory_.write(action.buffer, indices, stored);
          });
        });
  }
}

void Interpreter::run_phases(const Arrays& inputs) {
  for (const Buffer& parameter : kernel_.parameters) declare(parameter);
  const std::vector<Action> setup = prepare(kernel_.setup);
  const std::vector<Action> body = prepare(kernel_.body);
  values_.resize(graph_.size());

  // `setup` sees no input or output, and what it leaves must serve every later run.
  for (const Memory::Handle handle : visible_) {
    const Buffer& buffer = memory_.buffer(handle);
    if (buffer.role == Role::Const) memory_.provide(handle, inputs.at(buffer.name.str()));
    if (buffer.role == Role::Let) memory_.allocate(handle);
  }
  perform(setup);
  for (const Memory::Handle handle : visible_) {
    const Buffer& buffer = memory_.buffer(handle);
    if (buffer.role == Role::Input) memory_.provide(handle, inputs.at(buffer.name.str()));
    if (buffer.role == Role::Let) memory_.freeze(handle);
    if (buffer.role == Role::Output) memory_.allocate(handle);
  }
  perform(body);
}

Execution Interpreter::run(const Arrays& inputs) {
  Execution execution;
  try {
    run_phases(inputs);
    for (const Memory::Handle handle : visible_) {
      const Buffer& buffer = memory_.buffer(handle);
      if (buffer.role != Role::Output) continue;
      execution.outputs.emplace(buffer.name.str(), memory_.contents(handle));
    }
  } catch (Fault& fault) {
    for (const Slot loop : running_loops_) {
      fault.message += fmt::format(", {}{} = {}", loop == running_loops_.front() ? "at " : "",
                                   graph_[loop].source.name(), values_[loop]);
    }
    return {.fault = std::move(fault)};
  }
  for (const Memory::Handle handle : allocations_) execution.usage.push_back(memory_.usage(handle));
  return execution;
}

}  // namespace

std::optional<Execution> interpret(const Kernel& kernel, const Arrays& inputs, int64_t limit) {
  try {
    return Interpreter(kernel, limit).run(inputs);
  } catch (const OverLimit&) {
    return std::nullopt;
  } catch (const InternalError& malformed) {
    return Execution{.fault = Fault{Finding::Kind::InternalError, malformed.what()}};
  }
}

}  // namespace tilesmith::oracle
