#include "lower/open_sizes.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "lower/walk.h"

namespace tilesmith {
namespace {

void fix_shape(Buffer& buffer, const SizeValues& values) {
  buffer.shape = shape_at(buffer, values);
  buffer.open_shape.clear();
}

int64_t take_value(Expr& length, const SizeValues& values) {
  return length ? value_of(std::exchange(length, {}), values) : 0;
}

/// A loop whose extent varies runs as far as it ever does, under a guard.
void fix_extent(For& loop, const Analyzer& analyzer) {
  if (loop.extent.is_const()) return;
  const Interval range = analyzer.bounds(loop.extent);
  if (range.min < range.max)
    loop.body = block_of(If{lt(loop.var, loop.extent), std::move(loop.body), {}});
  loop.extent = loop.var.arena().index(std::max<int64_t>(range.max, 0));
}

}  // namespace

Sizes sizes_of(const Kernel& kernel) {
  Sizes sizes;
  const auto collect_shape = [&](const Buffer& buffer) {
    for (const Expr length : buffer.open_shape) collect_sizes(length, sizes);
  };
  std::ranges::for_each(kernel.parameters, collect_shape);
  for_each_statement(kernel.body, [&](const Statement& statement) {
    for (const Expr* e : expressions_of(statement)) collect_sizes(*e, sizes);
    if (const auto* allocate = std::get_if<Allocate>(&statement)) {
      collect_shape(allocate->buffer);
      collect_sizes(allocate->open_offset, sizes);
    }
    if (const auto* launch = std::get_if<Launch>(&statement)) {
      for (const Axis& axis : launch->grid.axes) collect_sizes(axis.open, sizes);
    }
  });
  collect_sizes(kernel.open_common, sizes);
  collect_sizes(kernel.open_per_worker, sizes);
  return sizes;
}

void add_sizes_parameter(Kernel& kernel) {
  for (const auto& [name, size] : sizes_of(kernel)) kernel.sizes.push_back(size);
  if (kernel.sizes.empty()) return;
  kernel.parameters.push_back({.name = kernel.arena->tensor(sizes_parameter),
                               .role = Role::Input,
                               .type = Type::I64,
                               .shape = {std::ssize(kernel.sizes)}});
}

KernelCall::KernelCall(const Kernel& kernel, const SizeValues& values)
    : parameters(kernel.parameters), workspace(kernel.workspace) {
  for (Buffer& parameter : parameters) fix_shape(parameter, values);
  if (kernel.open_common) workspace.common += value_of(kernel.open_common, values);
  if (kernel.open_per_worker) workspace.per_worker += value_of(kernel.open_per_worker, values);
  for (const Expr size : kernel.sizes) sizes.push_back(values.at(size.name()));
}

Arrays KernelCall::with_sizes(Arrays inputs) const {
  if (sizes.empty()) return inputs;
  Array& values =
      inputs.try_emplace(std::string(sizes_parameter), Type::I64, Shape{std::ssize(sizes)})
          .first->second;
  for (int64_t i = 0; i < values.size(); ++i) values.set_int(i, sizes[i]);
  return inputs;
}

Kernel at_sizes(Kernel kernel, const SizeValues& values) {
  if (values.empty()) return kernel;
  KernelCall call(kernel, values);
  kernel.parameters = std::move(call.parameters);
  kernel.workspace = call.workspace;
  kernel.open_common = kernel.open_per_worker = {};
  if (!std::exchange(kernel.sizes, {}).empty()) kernel.parameters.pop_back();
  replace_statements(kernel.body, [&](Statement statement) {
    for (Expr* e : expressions_of(statement)) *e = at_sizes(*e, values);
    if (auto* allocate = std::get_if<Allocate>(&statement)) {
      fix_shape(allocate->buffer, values);
      if (allocate->offset) *allocate->offset += take_value(allocate->open_offset, values);
    }
    if (auto* launch = std::get_if<Launch>(&statement)) {
      for (Axis& axis : launch->grid.axes) {
        if (axis.open) axis.extent = take_value(axis.open, values);
      }
      if (launch->grid.blocks() == 0) return Block();
    }
    return block_of(std::move(statement));
  });
  for_each_statement(kernel.body, Analyzer(), [](Statement& statement, const Analyzer& here) {
    if (auto* loop = std::get_if<For>(&statement)) fix_extent(*loop, here);
  });
  return kernel;
}

}  // namespace tilesmith
