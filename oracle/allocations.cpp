#include "oracle/allocations.h"

#include <algorithm>
#include <map>

#include "ir/print.h"
#include "oracle/interpreter.h"
#include "support/overloaded.h"

namespace tilesmith::oracle {
namespace {

void visit_statements(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    match(
        statement, [&](const For& loop) { visit_statements(loop.body, visit); },
        [&](const Allocate& allocate) { visit_statements(allocate.body, visit); },
        [&](const If& branch) {
          visit_statements(branch.then, visit);
          visit_statements(branch.otherwise, visit);
        },
        [](const auto&) {});
  }
}

template <class Kind, class Visit>
void for_each_statement(const Kernel& kernel, Visit visit) {
  for (const Block* block : {&kernel.setup, &kernel.body}) {
    visit_statements(*block, [&](const Statement& statement) {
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
  for_each_statement<Store>(kernel, [&](const Store& store) {
    if (index.empty() && store.tensor == usage.buffer.name)
      index = to_string(store.indices[loosest]);
  });
  return index;
}

}  // namespace

std::optional<int64_t> allocated_elements(const Kernel& kernel, TensorName tensor) {
  std::optional<int64_t> elements;
  const auto count = [&](const Buffer& buffer) {
    if (buffer.name == tensor)
      elements = std::max(elements.value_or(0), element_count(buffer.shape));
  };
  for (const Buffer& parameter : kernel.parameters) count(parameter);
  for_each_statement<Allocate>(kernel, [&](const Allocate& allocate) { count(allocate.buffer); });
  return elements;
}

std::vector<LooseBound> loose_bounds(const Compilation& compilation, std::span<const Usage> usage,
                                     const Arrays& inputs, int64_t limit) {
  std::vector<LooseBound> loose;
  std::map<const Kernel*, std::map<TensorName, Usage>> usage_in;
  for (const auto& [tensor, flat] : by_tensor(usage)) {
    if (!is_wasteful(flat.buffer, flat.elements)) continue;
    // A stride leaves holes that no box avoids. The dimensions that tell holes from slack are still
    // there after the pass that gave the buffer its size.
    const auto sized = std::ranges::find_if(compilation.passes, [&](const PassOutput& output) {
      return allocated_elements(output.kernel, tensor) == element_count(flat.buffer.shape);
    });
    if (sized == compilation.passes.end()) continue;
    const Kernel& kernel = sized->kernel;
    if (!usage_in.contains(&kernel)) {
      usage_in[&kernel] = by_tensor(interpret(kernel, inputs, limit).value_or(Execution{}).usage);
    }
    const auto shaped = usage_in[&kernel].find(tensor);
    if (shaped == usage_in[&kernel].end() || shaped->second.elements == 0 ||
        !is_wasteful(flat.buffer, element_count(shaped->second.extents))) {
      continue;
    }
    loose.push_back({.tensor = tensor.str(),
                     .allocated = element_count(flat.buffer.shape),
                     .touched = flat.elements,
                     .index = loosest_index(kernel, shaped->second)});
  }
  return loose;
}

}  // namespace tilesmith::oracle
