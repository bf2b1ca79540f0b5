#include "runtime/plan_sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "support/error.h"

namespace tilesmith {

PlanSizes::PlanSizes(const Plan& plan) : plan_(&plan) {
  for (const Plan::Size& size : plan.sizes) {
    values_.push_back(size.least);
    is_given_.push_back(size.least == size.most);
  }
  // A dimension that is a size alone comes first: it names the size best, and has one solution.
  for (bool is_plain = true, progressed = true; progressed; is_plain = false) {
    progressed = is_plain;
    for (size_t input = 0; input < plan.inputs.size(); ++input) {
      const std::vector<Formula>& shape = plan.inputs[input].open_shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        std::vector<size_t> unknown = shape[axis].sizes();
        std::erase_if(unknown, [&](size_t size) { return is_given_[size]; });
        if (unknown.size() != 1 || (is_plain && shape[axis].steps.size() > 1)) continue;
        sources_.push_back({unknown[0], input, axis});
        is_given_[unknown[0]] = progressed = true;
      }
    }
  }
}

void PlanSizes::require_sources() const {
  std::vector<bool> is_known = is_given_;
  for (const Plan::Call& call : plan_->calls) {
    if (call.sizing && call.sizing->reading) is_known[call.sizing->reading->size] = true;
    if (!call.exit) continue;
    for (const Plan::Jump& jump : call.exit->jumps) {
      for (const Plan::Setting& setting : jump.settings) is_known[setting.size] = true;
    }
  }
  for (size_t size = 0; size < is_known.size(); ++size) {
    if (is_known[size]) continue;
    throw InputError(fmt::format("no input's shape gives the size {:?}", plan_->sizes[size].name),
                     {}, "fix it with --shape");
  }
}

void PlanSizes::set(size_t size, int64_t value) {
  const auto& [name, least, most] = plan_->sizes[size];
  if (value < least || value > most) {
    throw InputError(
        fmt::format("the size {:?} is {}, outside its range {}:{}", name, value, least, most));
  }
  values_[size] = value;
}

/// By bisection, which finds the least value if the length rises or falls with the size.
void PlanSizes::solve(const Source& source, int64_t extent) {
  const Formula& length = plan_->inputs[source.input].open_shape[source.axis];
  if (length.steps.size() == 1) return set(source.size, extent);
  const auto length_at = [&](int64_t value) {
    values_[source.size] = value;
    return length.at(values_);
  };
  int64_t low = plan_->sizes[source.size].least;
  int64_t high = plan_->sizes[source.size].most;
  const bool rises = length_at(low) <= length_at(high);
  while (low < high) {
    const int64_t middle = std::midpoint(low, high);
    if (rises ? length_at(middle) < extent : length_at(middle) > extent) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (length_at(low) == extent) return;
  const auto& [name, least, most] = plan_->sizes[source.size];
  throw InputError(
      fmt::format("no size {:?} in its range {}:{} makes dimension {} of the input {:?} {}", name,
                  least, most, source.axis, plan_->inputs[source.input].name, extent));
}

void PlanSizes::take_inputs(std::span<const ShapeView> shapes) {
  if (plan_->sizes.empty()) return;
  const auto reject = [&](size_t input, const std::string& detail) {
    const Plan::Port& port = plan_->inputs[input];
    throw InputError(fmt::format("the input {:?} must be {}{}, but has the shape [{}]", port.name,
                                 declaration_of(port), detail, fmt::join(shapes[input], ", ")));
  };
  for (size_t input = 0; input < shapes.size(); ++input) {
    if (shapes[input].size() != plan_->inputs[input].shape.size()) reject(input, "");
  }
  for (const Source& source : sources_) solve(source, shapes[source.input][source.axis]);
  for (size_t input = 0; input < shapes.size(); ++input) {
    const Plan::Port& port = plan_->inputs[input];
    if (!std::ranges::equal(shape_of(port), shapes[input]))
      reject(input, describe(port.open_shape));
  }
  require(plan_->requirements);
}

void PlanSizes::require(std::span<const Plan::Requirement> requirements) const {
  for (const auto& [left, right, complaint] : requirements) {
    if (left.at(values_) != right.at(values_))
      throw InputError(complaint + describe(std::array{left, right}));
  }
}

Shape PlanSizes::shape_of(const Plan::Port& port) const {
  Shape shape = port.shape;
  std::ranges::transform(port.open_shape, shape.begin(),
                         [&](const Formula& length) { return length.at(values_); });
  return shape;
}

bool PlanSizes::follows_from_inputs(const Plan::Port& port) const {
  return std::ranges::all_of(port.open_shape, [&](const Formula& length) {
    return std::ranges::all_of(length.sizes(), [&](size_t size) { return is_given_[size]; });
  });
}

std::string PlanSizes::describe(std::span<const Formula> formulas) const {
  std::set<size_t> named;
  for (const Formula& formula : formulas) {
    for (const size_t size : formula.sizes()) named.insert(size);
  }
  std::string text;
  for (const size_t size : named) {
    text += fmt::format("{} {:?} is {}", text.empty() ? ", where" : " and", plan_->sizes[size].name,
                        values_[size]);
  }
  return text;
}

}  // namespace tilesmith
