#include "oracle/lanes/expressions.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::oracle {
namespace {

using Meaning = LaneOperation::Kind;

/// Clocks count outwards in, and a gather's variables are inside all others.
uint32_t inner_clock(uint32_t a, uint32_t b) {
  return a == LaneProgram::gather_clock || b == LaneProgram::gather_clock
             ? LaneProgram::gather_clock
             : std::max(a, b);
}

/// As a machine's addresses do, it wraps.
int64_t plus_product(int64_t sum, int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<Word>(sum) +
                              (static_cast<Word>(a) * static_cast<Word>(b)));
}

bool can_reduce(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::Min || op == Op::Max || op == Op::MulAdd;
}

/// Whether the result is the same, but for its own wrapping, if the operands have yet to wrap.
bool commutes_with_wrapping(Expr e) {
  if (e.op() == Op::Cast)
    return is_integer(e.type()) && e.type() != Type::Index &&
           size_of(e.type()) <= size_of(e[0].type());
  return e.op() == Op::Neg || e.op() == Op::Add || e.op() == Op::Sub || e.op() == Op::Mul;
}

/// `total + i32(A[...]) * i32(B[...])`, which is nearly all the work of a quantized model.
bool adds_byte_product(Expr e) {
  const auto is_byte = [](Expr factor) {
    return factor.op() == Op::Cast && factor[0].op() == Op::Load &&
           (factor[0].type() == Type::U8 || factor[0].type() == Type::I8);
  };
  return e.op() == Op::Add && e.type() == Type::I32 && e[1].op() == Op::Mul &&
         std::ranges::all_of(e[1].operands(), is_byte);
}

}  // namespace

LaneExpressions::Slot LaneExpressions::add(LaneProgram::Index index) {
  for (const auto& [operand, factor] : index.terms) {
    index.lanes = std::max(index.lanes, program_.indices[operand].lanes);
    index.clock = inner_clock(index.clock, program_.indices[operand].clock);
  }
  const auto [known, is_new] = indices_.emplace(index, program_.indices.size());
  if (is_new) program_.indices.push_back(std::move(index));
  return known->second;
}

LaneExpressions::Slot LaneExpressions::add(LaneProgram::Node node) {
  node.operation.lanes = lanes;
  for (const Slot operand : node.operands) {
    node.reads_memory = node.reads_memory || program_.nodes[operand].reads_memory;
    node.clock = std::max(node.clock, program_.nodes[operand].clock);
  }
  const auto [known, is_new] = nodes_.emplace(node, program_.nodes.size());
  if (is_new) program_.nodes.push_back(std::move(node));
  return known->second;
}

LaneExpressions::Slot LaneExpressions::add(const Linear& sum) {
  if (sum.terms.empty() && sum.constant == 0) return 0;
  return add(
      LaneProgram::Index{.constant = sum.constant, .terms = {sum.terms.begin(), sum.terms.end()}});
}

LaneExpressions::Slot LaneExpressions::new_variable(uint32_t depth) {
  const uint32_t clock = LaneProgram::gather_clock + 1 + depth;
  program_.clocks = std::max(program_.clocks, clock + 1);
  return add(
      LaneProgram::Index{.op = Op::Var, .clock = clock, .constant = std::ssize(program_.indices)});
}

LaneExpressions::Slot LaneExpressions::lane_number() {
  return add(LaneProgram::Index{.op = Op::Const, .lanes = lanes});
}

void LaneExpressions::bind(Expr variable, Slot slot) {
  if (const auto [old, is_new] = variables_.emplace(variable, slot);
      !is_new && std::exchange(old->second, slot) != slot)
    sums_ = {};
}

const LaneExpressions::Linear& LaneExpressions::linear(Expr e) {
  if (const auto found = sums_.find(e); found != sums_.end()) return found->second;
  Linear sum;
  const auto include = [&](Expr part, int64_t factor) {
    const Linear& other = linear(part);
    sum.constant = plus_product(sum.constant, other.constant, factor);
    for (const auto& [slot, own] : other.terms)
      sum.terms[slot] = plus_product(sum.terms[slot], own, factor);
  };
  const Op op = e.op();
  const bool is_index = e.type() == Type::Index;
  if (e.is_const()) {
    sum.constant = e.int_value();
  } else if (op == Op::Var) {
    invariant(variables_.contains(e), "a variable is not bound");
    sum.terms[variables_.at(e)] = 1;
  } else if (is_index && (op == Op::Add || op == Op::Sub)) {
    include(e[0], 1);
    include(e[1], op == Op::Add ? 1 : -1);
  } else if (is_index && op == Op::Mul && e[1].is_const()) {
    include(e[0], e[1].int_value());
  } else {
    LaneProgram::Index other = {op, e.type(), e.operands().back().type()};
    for (const Expr operand : e.operands()) other.terms.emplace_back(index(operand), 1);
    sum.terms[add(std::move(other))] = 1;
  }
  return sums_[e] = std::move(sum);
}

LaneExpressions::Slot LaneExpressions::index(Expr e) {
  if (!knowledge_.is_known(e)) throw CannotFollow{"a loop that depends on data"};
  const Linear& sum = linear(e);
  const bool is_one_term =
      sum.terms.size() == 1 && sum.terms.begin()->second == 1 && sum.constant == 0;
  return is_one_term ? sum.terms.begin()->first : add(sum);
}

Expr LaneExpressions::offset_of(Arena& arena, const LaneProgram::Access& access,
                                std::span<const Expr> indices) const {
  const Shape& shape = program_.storages[access.storage].buffer.shape;
  invariant(shape.size() == indices.size(), "an access has the wrong rank");
  Expr offset = shape.empty() ? arena.index(0) : indices[0];
  for (size_t axis = 1; axis < shape.size(); ++axis) offset = offset * shape[axis] + indices[axis];
  return offset;
}

LaneExpressions::Linear LaneExpressions::address(const Linear& sum, LaneProgram::Access& access) {
  Linear common;
  Linear varying;
  Linear chosen;
  for (const auto& term : sum.terms) {
    const LaneProgram::Index& part = program_.indices[term.first];
    (part.clock == LaneProgram::gather_clock ? chosen
     : part.lanes > 1                        ? varying
                                             : common)
        .terms.insert(term);
  }
  access.constant = sum.constant;
  access.common = add(common);
  access.varying = add(varying);
  access.lanes = lanes;
  return chosen;
}

LaneProgram::Access LaneExpressions::access(TensorName tensor, std::span<const Expr> indices) {
  LaneProgram::Access result = locate_(tensor);
  if (indices.empty()) {
    address({}, result);
    return result;
  }
  const Expr offset = offset_of(indices[0].arena(), result, indices);
  if (!knowledge_.is_known(offset)) throw CannotFollow{"a store whose place depends on data"};
  address(linear(offset), result);
  return result;
}

bool LaneExpressions::follows_gather_alone(Slot slot) const {
  const LaneProgram::Index& index = program_.indices[slot];
  if (index.op == Op::Var || index.op == Op::Const) return index.clock == LaneProgram::gather_clock;
  return std::ranges::all_of(index.terms,
                             [&](const auto& term) { return follows_gather_alone(term.first); });
}

LaneExpressions::Slot LaneExpressions::load(Expr e) {
  LaneProgram::Node read = {
      .kind = LaneProgram::Node::Kind::Load, .reads_memory = true, .access = locate_(e.tensor())};
  read.access.alignment = alignment_;
  Expr offset = offset_of(e.arena(), read.access, e.operands());
  if (!knowledge_.is_known(offset)) {
    read.kind = LaneProgram::Node::Kind::Gather;
    const std::vector<Expr> choosers = choosers_in(offset);
    for (const Expr chooser : choosers) read.operands.push_back(wrapped_node(chooser));
    Substitution tried;
    for (const Expr chooser : choosers) {
      const int64_t number = std::ssize(tried);
      const Expr variable = e.arena().var("chooser " + std::to_string(number), chooser.type());
      read.variables.push_back(add(LaneProgram::Index{
          .op = Op::Var, .lanes = lanes, .clock = LaneProgram::gather_clock, .constant = number}));
      bind(variable, read.variables.back());
      tried.emplace(chooser, variable);
    }
    offset = substitute(offset, tried);
  }
  read.index = add(address(linear(offset), read.access));
  read.is_separable = follows_gather_alone(read.index);
  read.clock = std::max(program_.indices[read.access.common].clock,
                        program_.indices[read.access.varying].clock);
  const Slot words = add(std::move(read));
  return is_float(e.type()) ? words
                            : operation(Meaning::Loaded, Op::Cast, e.type(), e.type(), {words});
}

LaneExpressions::Slot LaneExpressions::operation(Meaning kind, Op op, Type type, Type operand_type,
                                                 std::vector<Slot> operands) {
  return add(LaneProgram::Node{.operation = {kind, op, type, operand_type},
                               .operands = std::move(operands)});
}

bool LaneExpressions::leads_to_total(Expr e) {
  if (e.op() == Op::Load) return is_total_(e);
  if (!e.reads_memory() || (!can_reduce(e.op()) && e.op() != Op::Select)) return false;
  if (const auto found = leads_to_total_.find(e); found != leads_to_total_.end())
    return found->second;
  const bool leads =
      std::ranges::any_of(e.operands(), [&](Expr operand) { return leads_to_total(operand); });
  return leads_to_total_[e] = leads;
}

LaneExpressions::Slot LaneExpressions::node(Expr e) {
  if (const auto found = done_.find(e); found != done_.end()) return found->second;
  const Slot slot = new_node(without_correction(e));
  return done_[e] = slot;
}

LaneExpressions::Slot LaneExpressions::wrapped_node(Expr e) {
  const Slot slot = node(e);
  const bool may_wrap = is_integer(e.type()) && e.type() != Type::Index &&
                        program_.nodes[slot].operation.kind == Meaning::Plain;
  return may_wrap ? operation(Meaning::Wrap, Op::Cast, e.type(), e.type(), {slot}) : slot;
}

LaneExpressions::Slot LaneExpressions::new_node(Expr e) {
  using Form = LaneProgram::Node::Kind;
  const auto from_index = [&](Expr known) {
    const Slot slot = index(known);
    return add(LaneProgram::Node{
        .kind = Form::Index, .clock = program_.indices[slot].clock, .index = slot});
  };
  if (knowledge_.is_known(e))
    return operation(Meaning::Known, Op::Cast, e.type(), e.type(), {from_index(e)});
  if (e.is_const())
    return add(LaneProgram::Node{
        .kind = Form::Float, .operation = {.type = e.type()}, .bits = e.int_value()});
  if (e.op() == Op::Load) return load(e);
  if (e.op() == Op::Abs && e[0].op() == Op::Abs) return node(e[0]);
  if (e.op() == Op::Abs && e[0].op() == Op::Neg && is_signed(e.type()))
    return node(make(Op::Abs, {e[0][0]}));

  if (e.op() == Op::Cast && e[0].op() == Op::Cast && e[0].type() == Type::Index &&
      commutes_with_wrapping(e)) {
    const Expr shortcut = cast(e.type(), e[0][0]);
    if (is_integer(e[0][0].type()) && e[0][0].type() != Type::U64 &&
        commutes_with_wrapping(shortcut))
      return node(shortcut);
  }
  if (e.op() == Op::Select) {
    const Slot condition = knowledge_.is_known(e[0]) ? from_index(e[0]) : node(e[0]);
    return operation(Meaning::Plain, Op::Select, e.type(), e.type(),
                     {condition, side_of(e, true), side_of(e, false)});
  }

  const bool reduces = can_reduce(e.op()) && leads_to_total(e);
  if (reduces && assumptions_ == 0 && adds_byte_product(e)) {
    const auto words = [&](Expr part) {
      const Slot slot = wrapped_node(part);
      return part.op() == Op::Load ? program_.nodes[slot].operands[0] : slot;
    };
    return operation(Meaning::Reduce, Op::MulAdd, e.type(), e.type(),
                     {words(e[1][0][0]), words(e[1][1][0]), words(e[0])});
  }
  std::vector<Slot> operands;
  for (const Expr operand : e.operands())
    operands.push_back(commutes_with_wrapping(e) && !reduces ? node(operand)
                                                             : wrapped_node(operand));
  return operation(reduces ? Meaning::Reduce : Meaning::Plain, e.op(), e.type(),
                   e.operands().back().type(), std::move(operands));
}

void LaneExpressions::assume(Expr condition, bool holds, std::unordered_map<Expr, Slot>& known) {
  if (knowledge_.is_known(condition)) return;
  known[condition] = node(condition.arena().boolean(holds));
  if (condition.op() == Op::Not || condition.op() == (holds ? Op::And : Op::Or)) {
    for (const Expr part : condition.operands())
      assume(part, holds != (condition.op() == Op::Not), known);
  }
  if (!is_comparison(condition.op()) || is_float(condition[0].type())) return;
  constexpr std::array negations = {Op::Ge, Op::Gt, Op::Le, Op::Lt, Op::Ne, Op::Eq};
  constexpr std::array mirrors = {Op::Gt, Op::Ge, Op::Lt, Op::Le, Op::Eq, Op::Ne};
  const auto place_of = [](Op op) { return static_cast<size_t>(op) - static_cast<size_t>(Op::Lt); };
  Op op = holds ? condition.op() : negations[place_of(condition.op())];
  for (const size_t side : {0, 1}) {
    const Expr subject = condition[side];
    if (!knowledge_.is_known(subject)) {
      const Slot before = known.contains(subject) ? known.at(subject) : wrapped_node(subject);
      known[subject] = operation(Meaning::Assume, op, subject.type(), subject.type(),
                                 {before, wrapped_node(condition[1 - side])});
    }
    op = mirrors[place_of(op)];
  }
}

/// The compiler simplifies each side with what its condition says of integers, so that is known
/// here too.
LaneExpressions::Slot LaneExpressions::side_of(Expr select, bool holds) {
  // Each level may double the work.
  constexpr int most_assumptions = 3;
  const Expr side = select[holds ? 1 : 2];
  std::unordered_map<Expr, Slot> known;
  if (assumptions_ < most_assumptions) assume(select[0], holds, known);
  std::erase_if(known, [&](const auto& entry) { return !contains(side, entry.first); });
  if (known.empty()) return node(side);
  for (const auto& [subject, slot] : done_) {
    if (program_.nodes[slot].operation.kind == Meaning::Assume) known.emplace(subject, slot);
  }
  std::swap(done_, known);
  ++assumptions_;
  const Slot slot = node(side);
  --assumptions_;
  done_ = std::move(known);
  return slot;
}

LaneExpressions::Slot LaneExpressions::stored(Expr value, const std::function<bool(Expr)>& is_total,
                                              int alignment) {
  done_ = {};
  leads_to_total_ = {};
  is_total_ = is_total;
  alignment_ = alignment;
  const std::optional<SearchStep> step = search_step_in(value);
  if (!step || !leads_to_total(step->best_index)) return wrapped_node(value);
  return operation(step->index.reads_memory() ? Meaning::MergeSearches : Meaning::Search, step->op,
                   Type::I64, step->term.type(),
                   {node(step->best_index), node(step->best), wrapped_node(step->index),
                    wrapped_node(step->term)});
}

}  // namespace tilesmith::oracle
