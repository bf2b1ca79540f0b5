// A workload under construction, and the sizes and types that generators draw.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

template <class T>
void shuffle(Choices& choices, std::vector<T>& items) {
  for (size_t i = 0; i + 1 < items.size(); ++i) {
    std::swap(items[i], items[i + choices.below(items.size() - i)]);
  }
}

/// In [1, limit]. It favours 1, primes, and vector widths give or take one.
int64_t draw_extent(Choices& choices, int64_t limit);
/// Of at most `elements` elements, and not empty.
Shape draw_shape(Choices& choices, size_t rank, int64_t elements);
Type draw_type(Choices& choices);
Type draw_integer_type(Choices& choices);

/// `count` factors whose product is `product`, which is positive.
Shape draw_factors(Choices& choices, int64_t product, size_t count);

class WorkloadBuilder {
 public:
  /// Adds to `workload`. Stages aim at `elements` elements each.
  WorkloadBuilder(Choices& source, Workload workload, int64_t elements);

  Choices& choices;
  Arena& arena() const { return *workload_.arena; }
  const std::vector<Tensor>& tensors() const { return workload_.tensors; }
  int stage_count() const;
  int64_t elements() const { return elements_; }
  /// How many times over a stage may multiply `iterations` and stay cheap to run. At least 1.
  int64_t headroom(int64_t iterations) const;

  std::vector<Axis> axes(const Shape& shape) const;
  std::vector<Axis> reduction_axes(const Shape& shape) const;

  /// A new input, or now and then a const.
  Tensor operand(Type type, Shape shape);
  /// A new const with these values.
  Tensor table(Type type, Shape shape, std::span<const double> values);
  /// A scan needs its name before its definition.
  TensorName fresh_name(std::string_view stem) const;
  Tensor stage(TensorName name, Definition definition);
  Tensor stage(std::string_view stem, std::vector<Axis> axes, Expr value);
  Tensor stage(std::string_view stem, std::vector<Axis> axes, Reducer reducer,
               std::vector<Axis> reduction_axes, Expr value);

  Expr read(const Tensor& tensor, const std::vector<Expr>& indices) const;
  /// An element of `tensor`, whatever its shape, at indices made of `axes`. It is not empty.
  Expr read_broadcast(const Tensor& tensor, std::span<const Axis> axes);

  /// Makes outputs of the stages that nothing reads, and of a few others.
  Workload finish() &&;

 private:
  Workload workload_;
  int64_t elements_;
};

}  // namespace tilesmith::fuzz
