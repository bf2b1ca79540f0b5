#include "runtime/plan_sizes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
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
  const auto is_plain = [&](Dimension dimension) { return length_of(dimension).steps.size() == 1; };
  for (bool only_plain = true, progressed = true; progressed; only_plain = false) {
    progressed = only_plain;
    for (size_t size = 0; size < is_given_.size(); ++size) {
      std::vector<Dimension> dimensions = dimensions_giving(size);
      if (only_plain) std::erase_if(dimensions, std::not_fn(is_plain));
      if (dimensions.empty()) continue;
      sources_.push_back({size, std::move(dimensions)});
      is_given_[size] = progressed = true;
    }
  }
}

std::vector<PlanSizes::Dimension> PlanSizes::dimensions_giving(size_t size) const {
  std::vector<Dimension> dimensions;
  for (size_t input = 0; !is_given_[size] && input < plan_->inputs.size(); ++input) {
    for (size_t axis = 0; axis < plan_->inputs[input].open_shape.size(); ++axis) {
      std::vector<size_t> unknown = length_of({input, axis}).sizes();
      std::erase_if(unknown, [&](size_t other) { return is_given_[other]; });
      if (unknown == std::vector{size}) dimensions.push_back({input, axis});
    }
  }
  return dimensions;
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

/// By bisection, which drops each part of the range in which some length cannot have its extent.
std::vector<int64_t> PlanSizes::solutions(const Source& source,
                                          std::span<const ShapeView> shapes) const {
  const Plan::Size& size = plan_->sizes[source.size];
  std::vector<int64_t> found;
  for (std::vector<LengthEnds<int64_t>> parts = {{size.least, size.most}};
       !parts.empty() && found.size() < 2;) {
    const LengthEnds<int64_t> part = parts.back();
    parts.pop_back();
    const auto may_fit = [&](Dimension dimension) {
      const auto [least, most] = length_of(dimension).over(values_, source.size, part);
      const int64_t extent = shapes[dimension.input][dimension.axis];
      return least <= extent && extent <= most;
    };
    if (!std::ranges::all_of(source.dimensions, may_fit)) continue;
    if (part.least == part.most) {
      found.push_back(part.least);
    } else {
      const int64_t middle = std::midpoint(part.least, part.most);
      parts.insert(parts.end(), {{middle + 1, part.most}, {part.least, middle}});
    }
  }
  return found;
}

void PlanSizes::solve(const Source& source, std::span<const ShapeView> shapes) {
  const Dimension first = source.dimensions[0];
  if (length_of(first).steps.size() == 1) return set(source.size, shapes[first.input][first.axis]);
  const std::vector<int64_t> found = solutions(source, shapes);
  if (found.size() == 1) return set(source.size, found[0]);
  const auto& [name, least, most] = plan_->sizes[source.size];
  if (!found.empty()) {
    throw InputError(
        fmt::format("the inputs' shapes fit the size {:?} at both {} and {}. Fix it "
                    "with --shape when compiling, or add an input that gives it",
                    name, found[0], found[1]));
  }
  std::vector<std::string> demands;
  demands.reserve(source.dimensions.size());
  for (const auto [input, axis] : source.dimensions) {
    demands.push_back(fmt::format("dimension {} of the input {:?} {}", axis,
                                  plan_->inputs[input].name, shapes[input][axis]));
  }
  throw InputError(fmt::format("no size {:?} in its range {}:{} makes {}", name, least, most,
                               fmt::join(demands, " and ")));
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
  for (const Source& source : sources_) solve(source, shapes);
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
