#include "oracle/interpret/kernel_walk.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/intrinsics.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "oracle/semantics/scalar.h"
#include "support/overloaded.h"
#include "support/rounding.h"

namespace tilesmith::oracle {

KernelWalk::KernelWalk(const Kernel& kernel, int64_t limit, int64_t records)
    : memory(kernel.workspace, records),
      kernel_(kernel),
      budget_(limit),
      graph_([this](Expr load) { return find(load.tensor(), load.operands().size()); },
             /*memory_changes=*/true) {}

KernelWalk::Handle KernelWalk::add(const Buffer& buffer, std::optional<int64_t> offset) {
  return visible_.emplace_back(memory.declare(buffer, offset));
}

KernelWalk::Handle KernelWalk::find(TensorName name, size_t rank) const {
  const auto found = std::find_if(visible_.rbegin(), visible_.rend(), [&](Handle handle) {
    return memory.buffer(handle).name == name;
  });
  if (found == visible_.rend() || memory.buffer(*found).shape.size() != rank) {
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
  if (const auto* instruction = std::get_if<Instruction>(&statement))
    return prepare(nests_.emplace_back(nest_of(*instruction)));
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
        action.is_collective =
            store.shuffle != 0 || memory.buffer(action.buffer).scope != Scope::Local;
      },
      [&](const Launch& launch) {
        for (const Axis& axis : launch.grid.axes) action.indices.push_back(graph_.bind(axis.var));
        action.body = prepare(launch.body);
        graph_.leave_scope(graph_.scope_depth() - launch.grid.axes.size());
      },
      [&](const Barrier&) { action.is_collective = true; }, [](const Instruction&) {});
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
    case Op::Load:
      if (node.type == Type::F64 && memory.launch() != nullptr && !kernel_.target.limits.f64)
        throw Fault{Finding::Kind::UnwrittenOutput,
                    to_string(kernel_.target) + " would not build a kernel that reads f64"};
      return memory.read(node.first, values(graph_.operands(node)));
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

void KernelWalk::add_effort(const std::vector<Action>& actions, int64_t lanes, bool is_serial) {
  for (const Action& action : actions) {
    const Statement& statement = *action.statement;
    const int64_t runs = ceil_div(action.runs, lanes);
    for (const Expr* root : expressions_of(statement)) {
      for_each_node(*root, [&](Expr e) {
        if (e.op() < Op::Load) return;
        (e.op() == Op::Load            ? effort_.loads
         : e.op() == Op::Select        ? effort_.guards
         : is_integer_division(e.op()) ? effort_.divisions
                                       : effort_.operations) += runs;
      });
    }
    int64_t inner_lanes = lanes;
    bool is_shared_out = false;
    match(
        statement, [&](const If&) { effort_.guards += runs; },
        [&](const Barrier&) { effort_.barriers += runs; },
        [&](const Store&) {
          effort_.stores += runs;
          if (is_serial) effort_.serial_stores += runs;
        },
        [&](const For& loop) {
          if (loop.kind == LoopKind::Vector && loop.extent.is_const())
            inner_lanes *= std::max<int64_t>(loop.extent.int_value(), 1);
          is_shared_out = loop.kind == LoopKind::Parallel;
        },
        [&](const Launch& launch) {
          is_shared_out = launch.grid.blocks() * launch.grid.threads() > 1;
        },
        [](const auto&) {});
    add_effort(action.body, inner_lanes, is_serial && !is_shared_out);
    add_effort(action.otherwise, inner_lanes, is_serial && !is_shared_out);
  }
}

void KernelWalk::run_phases(const Arrays& inputs) {
  for (const Buffer& parameter : kernel_.parameters) add(parameter, std::nullopt);
  const std::vector<Action> setup = prepare(kernel_.setup);
  const std::vector<Action> body = prepare(kernel_.body);
  values_.resize(graph_.size());

  const auto give = [&](Role role) {
    for (const Handle handle : visible_) {
      const Buffer& buffer = memory.buffer(handle);
      if (buffer.role != role) continue;
      const Array* given = role < Role::Let ? &inputs.at(buffer.name.str()) : nullptr;
      invariant(given == nullptr ||
                    (given->type() == buffer.type && given->size() == element_count(buffer.shape)),
                "a parameter has changed its type or its size");
      given != nullptr ? memory.provide(handle, *given) : memory.allocate(handle);
    }
  };
  // `setup` sees no input or output, and what it leaves must serve every later run.
  give(Role::Const);
  give(Role::Let);
  perform(setup);
  for (const Handle handle : visible_) {
    if (memory.buffer(handle).role == Role::Let) memory.freeze(handle);
  }
  give(Role::Input);
  give(Role::Output);
  perform(body);
  if (counts_effort) add_effort(body, 1, true);
}

void KernelWalk::run_loop(const For& loop, const Action& action) {
  const int64_t extent = value(action.value);
  // A thread of a GPU runs even a vector loop in order.
  const bool independent = is_concurrent(loop.kind) && memory.launch() == nullptr;
  if (independent) memory.begin_loop(&loop);
  running_loops.push_back(action.variable);
  for (int64_t iteration = 0; iteration < extent; ++iteration) {
    step();
    if (independent) memory.begin_iteration();
    set(action.variable, iteration);
    perform(action.body);
  }
  running_loops.pop_back();
  if (independent) memory.end_loop();
}

void KernelWalk::store(const Store& statement, const Action& action) {
  const int64_t first = value(action.value);
  memory.write(action.buffer, values(action.indices), first);
  if (statement.lanes == 1) return;
  const ExprGraph::Node& load = graph_[action.value];
  const int64_t from = value(graph_.operands(load)[0]);
  const int64_t to = value(action.indices[0]);
  memory.check_vector(action.buffer, to, statement.lanes);
  memory.check_vector(load.first, from, statement.lanes);
  for (int lane = 1; lane < statement.lanes; ++lane)
    memory.write(action.buffer, std::array{to + lane},
                 memory.read(load.first, std::array{from + lane}));
}

void KernelWalk::perform(const Action& action) {
  step();
  ++action.runs;
  match(
      *action.statement, [&](const For& loop) { run_loop(loop, action); },
      [&](const If&) { perform(value(action.value) != 0 ? action.body : action.otherwise); },
      [&](const Allocate&) {
        memory.allocate(action.buffer);
        perform(action.body);
        memory.release(action.buffer);
      },
      [&](const Assign&) { set(action.variable, value(action.value)); },
      [&](const Store& statement) { store(statement, action); },
      [&](const Launch& launch) { run_launch(launch, action); },
      [](const auto&) { internal_error("a barrier is in no launch"); });
}

std::string KernelWalk::whereabouts() const {
  std::string text;
  for (const Slot loop : running_loops)
    text += fmt::format(", {}{} = {}", text.empty() ? "at " : "", graph_[loop].source.name(),
                        values_[loop]);
  return memory.launch() != nullptr ? " by " + memory.present_thread() + text : text;
}

Execution KernelWalk::run(const Arrays& inputs) {
  Execution execution;
  try {
    run_phases(inputs);
    execution.effort = effort_;
    for (const Handle handle : visible_) {
      if (memory.buffer(handle).role == Role::Output)
        execution.outputs.emplace(memory.buffer(handle).name.str(), memory.contents(handle));
    }
  } catch (Fault& fault) {
    fault.message += whereabouts();
    return {.fault = std::move(fault)};
  }
  for (auto handle = static_cast<Handle>(visible_.size()); handle < memory.declared(); ++handle)
    execution.usage.push_back(memory.usage(handle));
  return execution;
}

}  // namespace tilesmith::oracle
