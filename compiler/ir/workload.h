// A workload: tensor definitions. It says what to compute, and not how.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/array.h"
#include "ir/expr.h"
#include "support/source.h"

namespace tilesmith {

/// A variable that takes each value in [0, extent), or only those below `open`. See ir/sizes.h.
struct Axis {
  Expr var;
  int64_t extent = 0;
  Expr open = {};

  /// `open`, or else `extent`.
  Expr length() const { return open ? open : var.arena().index(extent); }
  bool operator==(const Axis&) const = default;
};

/// The length of each dimension, if any is open, and otherwise empty.
using OpenShape = std::vector<Expr>;

/// `ArgMax` and `ArgMin` have one axis and give i64. The first index wins a tie, NaN beats
/// numbers, and an empty axis gives 0.
enum class Reducer : uint8_t { Sum, Prod, Maximum, Minimum, ArgMax, ArgMin };

constexpr bool finds_index(Reducer reducer) {
  return reducer >= Reducer::ArgMax;
}
std::string_view to_string(Reducer reducer);
std::optional<Reducer> reducer_named(std::string_view name);
/// The term of this type that changes no result.
Expr identity_of(Arena& arena, Reducer reducer, Type type);
/// Two terms as one. For `ArgMax` and `ArgMin`, the better of them.
Expr combine(Reducer reducer, Expr a, Expr b);

/// The type in which a reduction of such terms is kept until it ends: f32 for a `sum` or a `prod`
/// of 16-bit floats, and otherwise their own.
Type accumulator_type(Reducer reducer, Type terms);
/// `term` in that type. A product in a sum is widened factor by factor, and so loses nothing.
Expr widened_term(Reducer reducer, Expr term);

/// `T[axes] = value`, or `T[axes] = reducer(reduction_axes; value)`.
struct Definition {
  std::vector<Axis> axes;
  std::optional<Reducer> reducer;
  std::vector<Axis> reduction_axes;
  Expr value;
  /// For a scan, one of `axes`. The value may read the tensor itself, at earlier steps along it.
  /// There the axes before it index their own dimensions.
  Expr step = {};

  bool operator==(const Definition&) const = default;
};

enum class Role : uint8_t { Input, Const, Let, Output };

std::string_view to_string(Role role);

struct Tensor {
  TensorName name;
  Role role = Role::Input;
  Type type = Type::F32;
  Shape shape;
  OpenShape open_shape = {};
  std::optional<Array> values;           ///< Pinned, for an input or a const.
  std::optional<Definition> definition;  ///< For a let or an output.

  Position position;
  std::unordered_map<Expr, Position> positions;  ///< Where each subexpression first stands.

  Expr at(Arena& arena, std::span<const Expr> indices) const {
    return arena.load(name, type, indices);
  }
};

/// A let or an output, with the type and shape that follow from its definition.
Tensor define(TensorName name, Role role, Definition definition);

/// The place of a scan's step among its axes.
size_t step_axis(const Definition& scan);
/// Whether an element of a scan may depend on others along this axis.
bool is_carried(TensorName name, const Definition& definition, size_t axis);

/// Each tensor reads only those before it, or as a scan itself. Copies share the arena.
struct Workload {
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  std::vector<Tensor> tensors;

  const Tensor* find(std::string_view name) const;
  const Tensor& operator[](TensorName name) const;
};

std::vector<Expr> variables_of(std::span<const Axis> axes);
Shape extents_of(std::span<const Axis> axes);
OpenShape open_shape_of(std::span<const Axis> axes);

/// How many times the value is evaluated.
double work_of(const Definition& definition);

Workload without_values(Workload workload);

}  // namespace tilesmith
