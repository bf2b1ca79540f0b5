#include "oracle/equivalence/integers_as_reals.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/model.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith::oracle {
namespace {

/// Beyond these a bound is only known to be large, which keeps all smaller ones exact as doubles.
constexpr double largest_twin_bound = 0x1p52;

/// An f32 that equals an integer, modulo the range of that one's type.
struct Twin {
  Expr value;
  double low;
  double high;
  bool has_sum = false;  ///< Whether a reduction went into it.

  bool fits(Type integer) const {
    return low >= static_cast<double>(least(integer)) &&
           high <= static_cast<double>(greatest(integer));
  }
};

Twin between(Expr value, std::initializer_list<double> ends, bool has_sum) {
  const bool is_exact =
      std::ranges::all_of(ends, [](double end) { return std::abs(end) < largest_twin_bound; });
  return is_exact ? Twin{value, std::min(ends), std::max(ends), has_sum}
                  : Twin{value, -infinity, infinity, has_sum};
}

bool has_twin(Type type) {
  return is_integer(type) && size_of(type) <= 4;
}

class Twins {
 public:
  explicit Twins(const Workload& workload) : result_{.arena = workload.arena} {}

  void add(Tensor tensor) {
    if (tensor.definition) {
      Definition& definition = *tensor.definition;
      definition.value = transform(definition.value, [&](Expr e) {
        const bool converts = e.op() == Op::Cast && e.type() == Type::F32 && has_twin(e[0].type());
        return converts ? exactly(e[0]).value : e;
      });
      if (has_twin(tensor.type) && !definition.step &&
          definition.reducer.value_or(Reducer::Sum) == Reducer::Sum)
        add_twin(tensor);
    }
    result_.tensors.push_back(tensor);
    // A product of two loads runs fastest.
    if (!tensor.definition && has_twin(tensor.type) && size_of(tensor.type) == 1) {
      const std::vector<Axis> axes = axes_over(*result_.arena, 'i', tensor.shape);
      tensor.definition = {.axes = axes, .value = tensor.at(*result_.arena, variables_of(axes))};
      add_twin(tensor);
    }
  }

  Workload finish() && { return std::move(result_); }

 private:
  void add_twin(Tensor& tensor) {
    Definition real = *tensor.definition;
    Twin twin = twin_of(real.value);
    real.value = twin.value;
    if (real.reducer) {
      const auto terms = static_cast<double>(element_count(extents_of(real.reduction_axes)));
      twin = between({}, {twin.low * terms, twin.high * terms}, true);
    }
    Arena& arena = *result_.arena;
    result_.tensors.push_back(
        define(arena.tensor("the twin of " + tensor.name.str()), Role::Let, real));
    twin.value = result_.tensors.back().at(arena, variables_of(real.axes));
    tensors_.emplace(tensor.name, twin);
    // So a sum has one fingerprint however it was arranged, also where it is used as an integer.
    // Others keep their own, which say more of an index.
    if (twin.has_sum && twin.fits(tensor.type))
      tensor.definition = {.axes = real.axes, .value = cast(tensor.type, twin.value)};
  }

  static Twin variable(Expr e) {
    // The cast of a known number rounds it, so one of 32 bits is taken in halves.
    constexpr int64_t half = 65536;
    const Expr value = size_of(e.type()) < 4 ? cast(Type::F32, e)
                                             : (cast(Type::F32, floordiv(e, half)) * half) +
                                                   cast(Type::F32, floormod(e, half));
    return {value, static_cast<double>(least(e.type())), static_cast<double>(greatest(e.type()))};
  }

  /// Equal to `e`, and not only modulo anything.
  Twin exactly(Expr e) {
    const Twin twin = twin_of(e);
    return twin.fits(e.type()) ? twin : variable(e);
  }

  Twin twin_of(Expr e) {
    if (const auto done = expressions_.find(e); done != expressions_.end()) return done->second;
    return expressions_.emplace(e, new_twin(e)).first->second;
  }

  Twin new_twin(Expr e) {
    if (e.is_const()) {
      const auto number = static_cast<double>(e.int_value());
      return {variable(e).value, number, number};
    }
    if (e.op() == Op::Load && tensors_.contains(e.tensor())) {
      Twin twin = tensors_.at(e.tensor());
      twin.value = with_operands(twin.value, e.operands());
      return twin;
    }
    if (e.op() == Op::Cast && has_twin(e[0].type())) return exactly(e[0]);
    const bool picks = e.op() == Op::Select && !e[0].reads_memory();
    if (!picks && e.op() != Op::Add && e.op() != Op::Sub && e.op() != Op::Mul) return variable(e);

    const Twin a = twin_of(e[picks ? 1 : 0]);
    const Twin b = twin_of(e.operands().back());
    const bool has_sum = a.has_sum || b.has_sum;
    if (picks)
      return between(select(e[0], a.value, b.value), {a.low, a.high, b.low, b.high}, has_sum);
    const Expr value = make(e.op(), {a.value, b.value});
    if (e.op() == Op::Add) return between(value, {a.low + b.low, a.high + b.high}, has_sum);
    if (e.op() == Op::Sub) return between(value, {a.low - b.high, a.high - b.low}, has_sum);
    return between(value, {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high},
                   has_sum);
  }

  Workload result_;
  std::map<TensorName, Twin> tensors_;  ///< The value of each is a load.
  std::unordered_map<Expr, Twin> expressions_;
};

}  // namespace

Workload with_integers_as_reals(const Workload& workload) {
  Twins twins(workload);
  for (const Tensor& tensor : workload.tensors) twins.add(tensor);
  return std::move(twins).finish();
}

}  // namespace tilesmith::oracle
