#include "oracle/smt/conjecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/text/print_expr.h"
#include "ir/traverse.h"
#include "oracle/semantics/scalar.h"
#include "support/error.h"

namespace tilesmith::smt {
namespace {

using oracle::as_float;

int64_t carried(double value) {
  return std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                                  : value);
}

int64_t converted(Type from, Type to, int64_t bits) {
  const int64_t result = oracle::converted(from, to, bits);
  return is_float(to) ? carried(as_float(result)) : result;
}

std::string literal_text(Type type, int64_t bits) {
  return is_float(type) ? print_float(type, as_float(bits)) : print_integer(type, bits);
}

}  // namespace

std::vector<Expr> variables_of(const Conjecture& conjecture) {
  std::set<Expr> variables;
  const auto collect = [&](Expr e) {
    for (const Expr variable : variables_in(e)) variables.insert(variable);
  };
  std::ranges::for_each(conjecture.premises, collect);
  collect(conjecture.left);
  collect(conjecture.right);
  return {variables.begin(), variables.end()};
}

Replay::Replay(const Conjecture& conjecture)
    : variables_(variables_of(conjecture)), ignores_overflow_(conjecture.ignores_overflow) {
  std::unordered_map<Expr, size_t> places;
  const auto add = [&](Expr root) {
    for_each_node(root, [&](Expr e) {
      if (!places.try_emplace(e, nodes_.size()).second) return;
      invariant(e.op() != Op::Load, "a conjecture reads memory");
      Node& node = nodes_.emplace_back(e);
      for (const Expr operand : e.operands()) node.operands.push_back(places.at(operand));
    });
    return places.at(root);
  };
  std::ranges::for_each(variables_, add);
  for (const Expr premise : conjecture.premises) premises_.push_back(add(premise));
  left_ = add(conjecture.left);
  right_ = add(conjecture.right);
  values_.resize(nodes_.size());
  for (const Expr variable : variables_) {
    const auto found = std::ranges::find(conjecture.ranges, variable, &Variable::var);
    ranges_.push_back(found == conjecture.ranges.end() ? Interval{} : found->range);
  }
}

Replay::Value Replay::compute(const Node& node) const {
  const Expr e = node.e;
  if (e.is_const()) return {e.int_value()};
  const Value a = values_[node.operands.front()];
  if (a.state != Value::State::Known) return a;
  if (e.op() == Op::Select) return values_[node.operands[a.bits != 0 ? 1 : 2]];
  const Value b = values_[node.operands.back()];
  if (b.state != Value::State::Known) return b;

  const Type type = e[0].type();
  if (e.op() == Op::Cast) return {converted(type, e.type(), a.bits)};
  if (is_float(type)) {
    const double x = as_float(a.bits);
    const double y = as_float(b.bits);
    if (is_comparison(e.op())) return {oracle::float_comparison(e.op(), x, y) ? 1 : 0};
    return {carried(oracle::nearest(type, oracle::float_operation(e.op(), x, y)))};
  }
  if (const auto result = oracle::integer_operation(e.op(), type, a.bits, b.bits)) return {*result};
  const bool by_zero = is_integer_division(e.op()) && b.bits == 0;
  return {.state = by_zero ? Value::State::DividedByZero : Value::State::Overflowed};
}

bool Replay::applies_at(const Point& point) {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    values_[i] = i < point.size() ? Value{point[i]} : compute(nodes_[i]);
  }
  const auto holds = [&](size_t premise) {
    return values_[premise].state == Value::State::Known && values_[premise].bits != 0;
  };
  const auto is_within = [](int64_t value, Interval range) {
    return range.min <= value && value <= range.max;
  };
  return std::ranges::equal(point, ranges_, is_within) && std::ranges::all_of(premises_, holds) &&
         values_[left_].state == Value::State::Known;
}

bool Replay::fails_at(const Point& point) {
  if (!applies_at(point)) return false;
  const Value right = values_[right_];
  if (right.state == Value::State::Overflowed) return !ignores_overflow_;
  return right.state == Value::State::DividedByZero || right.bits != values_[left_].bits;
}

std::string Replay::describe(const Point& point) {
  applies_at(point);
  std::string text;
  for (size_t i = 0; i < point.size(); ++i) {
    text += fmt::format("{} {} = {}", i == 0 ? "at" : ",", variables_[i].name(),
                        literal_text(variables_[i].type(), point[i]));
  }
  const Type type = nodes_[left_].e.type();
  const Value right = values_[right_];
  return fmt::format("{}{}{} becomes {}", text, text.empty() ? "" : ": ",
                     literal_text(type, values_[left_].bits),
                     right.state == Value::State::Known        ? literal_text(type, right.bits)
                     : right.state == Value::State::Overflowed ? "an overflow"
                                                               : "a division by zero");
}

}  // namespace tilesmith::smt
