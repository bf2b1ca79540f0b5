#include "oracle/check/models/rewrites.h"

#include <fmt/core.h>

#include "driver/inputs.h"
#include "graph/dependencies.h"
#include "oracle/check/answers.h"
#include "oracle/semantics/samples.h"

namespace tilesmith::oracle {
namespace {

/// Iterations for the samples of each tensor, in both forms together. A model has hundreds.
constexpr int64_t work_for_one_tensor = int64_t{1} << 17;
/// However long they take: the corners of a 3-d convolution's result, and as many others.
constexpr int fewest_samples = 32;

/// What `tensor` reads in `after`, looking through the tensors that the pass has added.
void find_operands(const Workload& before, const Workload& after, const Tensor& tensor,
                   std::set<TensorName>& operands) {
  for (const TensorName name : operands_of(tensor)) {
    if (before.find(name.str()) != nullptr) {
      operands.insert(name);
    } else {
      find_operands(before, after, after[name], operands);
    }
  }
}

/// `workload` with `root` as its only output and `operands` as inputs. Adds to `values` those of
/// its inputs that it lacks.
Workload cut_out(Workload workload, TensorName root, const std::set<TensorName>& operands,
                 Arrays& values) {
  for (Tensor& tensor : workload.tensors) {
    if (operands.contains(tensor.name)) tensor.definition.reset();
    tensor.role = !tensor.definition ? Role::Input : tensor.name == root ? Role::Output : Role::Let;
    tensor.values.reset();
    if (const auto known = values.find(tensor.name.str()); known != values.end()) {
      tensor.values = known->second;
    }
  }
  const std::set<TensorName> needed = needed_for(workload, {root});
  std::erase_if(workload.tensors, [&](const Tensor& t) { return !needed.contains(t.name); });
  values.merge(inputs_for({.workload = workload}, ValueStyle::Whole));
  return workload;
}

std::optional<Fault> compare(const Workload& before, const Workload& after, const Tensor& tensor) {
  std::set<TensorName> operands;
  find_operands(before, after, tensor, operands);
  Arrays values;
  const Workload old_form = cut_out(before, tensor.name, operands, values);
  const Workload new_form = cut_out(after, tensor.name, operands, values);
  Reference old_values(old_form, values);
  Reference new_values(new_form, values);
  for (int taken = 0; const int64_t offset : sample_offsets(tensor.shape, {})) {
    const bool is_spent = old_values.work() + new_values.work() > work_for_one_tensor;
    if (taken++ >= fewest_samples && is_spent) break;
    const auto was = std::get<Enclosure>(*old_values.element(tensor.name, offset));
    const auto is = std::get<Enclosure>(*new_values.element(tensor.name, offset));
    if (was.low <= is.high && is.low <= was.high) continue;
    return Fault{Finding::Kind::WrongValue,
                 fmt::format("on whole numbers, {} was {} and has become {}",
                             element_name(tensor.name, tensor.shape, offset),
                             to_string(was, tensor.type), to_string(is, tensor.type))};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Fault> compare_rewritten(const Workload& before, const Workload& after) {
  for (const Tensor& tensor : after.tensors) {
    const Tensor* old = before.find(tensor.name.str());
    if (old == nullptr || !tensor.definition || old->definition->value == tensor.definition->value)
      continue;
    if (auto fault = compare(before, after, tensor)) return fault;
  }
  return std::nullopt;
}

}  // namespace tilesmith::oracle
