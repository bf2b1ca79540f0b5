#include "fuzz/reduce/size.h"

#include <cmath>

#include "support/overloaded.h"

namespace tilesmith::fuzz {
namespace {

/// Logarithmic, so that one huge number does not drown the others in rounding.
double magnitude_of(double number) {
  if (!std::isfinite(number)) return 1000;
  return std::log2(1 + std::abs(number)) + (number < 0 ? 0.5 : 0) +
         (number == std::trunc(number) ? 0 : 2);
}

double magnitude_of(int64_t number) {
  return magnitude_of(static_cast<double>(number));
}

bool is_odd(Type type) {
  return type != Type::F32 && type != Type::I32 && type != Type::Index && type != Type::Bool;
}

/// Counts the tree and not the graph: it is the text that should shrink.
void add(CaseSize& size, Expr e) {
  size.nodes += e.is_const() ? 1 : 2;
  size.oddities += is_odd(e.type()) ? 1 : 0;
  if (e.is_const()) {
    size.magnitude +=
        is_float(e.type()) ? magnitude_of(e.float_value()) : magnitude_of(e.int_value());
  }
  if (e.op() == Op::Size) size.magnitude += magnitude_of(e.most());
  for (const Expr operand : e.operands()) add(size, operand);
}

void add(CaseSize& size, const Argument& argument) {
  ++size.nodes;
  match(
      argument.value, [&](int64_t number) { size.magnitude += magnitude_of(number); },
      [&](const Argument::List& list) {
        for (const Argument& element : list) add(size, element);
      },
      [&](const IndexMap& map) {
        for (const Expr result : map.results) add(size, result);
      },
      [](const auto&) {});
}

void add(CaseSize& size, const Tensor& tensor) {
  ++size.statements;
  size.axes += tensor.shape.size();
  size.oddities += tensor.role == Role::Const || tensor.role == Role::Output ? 1 : 0;
  for (const Expr length : tensor.open_shape) {
    if (length.has_sizes()) add(size, length);
  }
  for (const int64_t extent : tensor.shape) size.magnitude += magnitude_of(extent);
  for (int64_t offset = 0; tensor.values && offset < tensor.values->size(); ++offset) {
    size.magnitude += is_float(tensor.type) ? magnitude_of(tensor.values->float_at(offset))
                                            : magnitude_of(tensor.values->int_at(offset));
  }
  if (const auto& definition = tensor.definition) {
    ++size.stages;
    size.oddities += definition->step ? 1 : 0;
    size.axes += definition->reduction_axes.size();
    size.oddities += definition->reducer.value_or(Reducer::Sum) == Reducer::Sum ? 0 : 1;
    for (const Axis& axis : definition->reduction_axes) {
      size.magnitude += magnitude_of(axis.extent);
      if (axis.open) add(size, axis.open);
    }
    add(size, definition->value);
  }
}

}  // namespace

CaseSize measure(const Case& tile) {
  CaseSize size;
  for (const Tensor& tensor : tile.workload.tensors) add(size, tensor);
  for (const Step& step : tile.trace.value_or(Trace{})) {
    ++size.statements;
    for (const Argument& argument : step.arguments) add(size, argument);
  }
  return size;
}

}  // namespace tilesmith::fuzz
