#include "oracle/check/allocations.h"

#include <algorithm>
#include <map>

#include "ir/text/print.h"
#include "lower/walk.h"
#include "oracle/interpret/interpreter.h"

namespace tilesmith::oracle {
namespace {

template <class Kind, class Visit>
void for_each(const Kernel& kernel, Visit visit) {
  for (const Block* block : {&kernel.setup, &kernel.body}) {
    for_each_statement(*block, [&](const Statement& statement) {
      if (const auto* found = std::get_if<Kind>(&statement)) visit(*found);
    });
  }
}

/// Peeling and unrolling copy an allocation. It has to serve the copy that uses most.
std::map<TensorName, Usage> by_tensor(std::span<const Usage> usage) {
  std::map<TensorName, Usage> largest;
  for (const Usage& one : usage) {
    Usage& kept = largest.try_emplace(one.buffer.name, one).first->second;
    if (one.elements > kept.elements) kept = one;
  }
  return largest;
}

bool is_wasteful(const Buffer& buffer, int64_t used) {
  return used > 0 && element_count(buffer.shape) >= 2 * used;
}

/// The index of the tensor's first store, in the dimension that has most to spare.
std::string loosest_index(const Kernel& kernel, const Usage& usage) {
  const auto spare = [&](size_t axis) {
    return static_cast<double>(usage.buffer.shape[axis]) / static_cast<double>(usage.extents[axis]);
  };
  size_t loosest = 0;
  for (size_t axis = 1; axis < usage.extents.size(); ++axis) {
    if (spare(axis) > spare(loosest)) loosest = axis;
  }
  std::string index;
  for_each<Store>(kernel, [&](const Store& store) {
    if (index.empty() && store.tensor == usage.buffer.name)
      index = to_string(store.indices[loosest]);
  });
  return index;
}

/// Of the largest of the tensor's buffers.
std::optional<Shape> allocated_shape(const Kernel& kernel, TensorName tensor) {
  std::optional<Shape> largest;
  const auto consider = [&](const Buffer& buffer) {
    if (buffer.name != tensor) return;
    if (!largest || element_count(buffer.shape) > element_count(*largest)) largest = buffer.shape;
  };
  for (const Buffer& parameter : kernel.parameters) consider(parameter);
  for_each<Allocate>(kernel, [&](const Allocate& allocate) { consider(allocate.buffer); });
  return largest;
}

/// The kernel just after the tensor's bounds were applied: it still has its dimensions, and has not
/// yet been padded on purpose.
const Kernel& where_smallest(const Compilation& compilation, TensorName tensor) {
  const auto size = [&](const PassOutput& output) {
    const std::optional<Shape> shape = allocated_shape(output.kernel, tensor);
    return shape ? element_count(*shape) : INT64_MAX;
  };
  return std::ranges::min_element(compilation.passes, {}, size)->kernel;
}

}  // namespace

std::optional<int64_t> elements_in_one_copy(const Compilation& compilation, TensorName tensor) {
  // A const with a layout is stored in a packed copy, under a name of lowering's own.
  const Buffer& declared = compilation.schedule->program().buffer(tensor);
  if (declared.role == Role::Const) return element_count(declared.stored_shape());

  std::optional<Shape> shape;
  int64_t copies = 1;
  for (const PassOutput& output : compilation.passes) {
    const std::optional<Shape> next = allocated_shape(output.kernel, tensor);
    // Last dimensions are added to hold the copies of lanes, virtual threads or blocks side by
    // side.
    if (shape && next && next->size() > shape->size())
      copies *= std::max<int64_t>(element_count(std::span(*next).subspan(shape->size())), 1);
    shape = next;
  }
  return shape ? std::optional(element_count(*shape) / copies) : std::nullopt;
}

std::vector<LooseBound> loose_bounds(const Compilation& compilation, std::span<const Usage> usage,
                                     const Arrays& inputs, int64_t limit) {
  std::vector<LooseBound> loose;
  std::map<const Kernel*, std::map<TensorName, Usage>> usage_in;
  for (const auto& [tensor, flat] : by_tensor(usage)) {
    if (!is_wasteful(flat.buffer, flat.elements)) continue;
    // A stride leaves holes that no box avoids, and only the dimensions tell holes from slack.
    const Kernel& kernel = where_smallest(compilation, tensor);
    if (!usage_in.contains(&kernel)) {
      usage_in[&kernel] = by_tensor(interpret(kernel, inputs, limit).value_or(Execution{}).usage);
    }
    const auto shaped = usage_in[&kernel].find(tensor);
    if (shaped == usage_in[&kernel].end() || shaped->second.elements == 0 ||
        !is_wasteful(shaped->second.buffer, element_count(shaped->second.extents))) {
      continue;
    }
    loose.push_back({.tensor = tensor.str(),
                     .allocated = element_count(shaped->second.buffer.shape),
                     .touched = shaped->second.elements,
                     .index = loosest_index(kernel, shaped->second)});
  }
  return loose;
}

}  // namespace tilesmith::oracle
