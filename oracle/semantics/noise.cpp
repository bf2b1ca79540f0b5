#include "oracle/semantics/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <set>

#include "graph/dependencies.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "onnx/operators/indexing.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/scalar.h"
#include "support/choices.h"
#include "support/error.h"

namespace tilesmith::oracle {
namespace {

/// Among many elements, some hardly move in a few runs by chance. So there is a run for each
/// doubling of their number.
constexpr int fewest_runs = 8;
/// Random numbers in [-1, 1], which repeat with a prime period.
constexpr int64_t period = 4099;
constexpr std::string_view noise_port("\0noise", 6);

double roundoff(Type type) {
  return spacing(type, 1) / 2;
}

/// Puts the errors into a model.
class Disturber {
 public:
  Disturber(const Model& model, bool allows_winograd)
      : model_(model), product_factor_(allows_winograd ? 8 : 1) {
    model_.workload.tensors = {{.name = noise_, .type = Type::F32, .shape = {period}}};
    model_.inputs.push_back({std::string(noise_port), noise_});
    for (const Tensor& tensor : model.workload.tensors) add(tensor);
  }

  Model finish() && { return std::move(model_); }

 private:
  Arena& arena() const { return *model_.workload.arena; }

  /// `value`, off by up to `size` times itself. Each call and each point of `axes` has its own.
  Expr disturbed(Expr value, Expr size, std::span<const Axis> axes) {
    Expr place = arena().index(static_cast<int64_t>(mix(0, ++sources_) % period));
    int64_t stride = 1;
    for (const Axis& axis : std::views::reverse(axes)) {
      place = place + (axis.var * stride);
      stride = std::max<int64_t>(stride * (axis.extent % period) % period, 1);
    }
    const Expr noise = arena().load(noise_, Type::F32, std::array{floormod(place, period)});
    return value * (as_type(value.type(), noise * size) + 1);
  }

  Expr disturbed(Expr value, double size, std::span<const Axis> axes) {
    return disturbed(value, arena().floating(Type::F32, size), axes);
  }

  /// The rounding of a chain of additions is like an error in each term, which grows as the root
  /// of their number.
  void disturb_sum(Definition& sum) {
    const auto number = [&](double value) { return arena().floating(Type::F32, value); };
    Expr terms = number(1);
    for (const Axis& axis : sum.reduction_axes) terms = terms * cast(Type::F32, axis.length());
    const Expr size = make(Op::Sqrt, {min(max(terms, number(16)), number(8192))}) *
                      number(roundoff(sum.value.type()));
    const Expr term = sum.value.op() == Op::Select ? sum.value[1] : sum.value;
    const auto is_walked = [&](Expr factor) {
      return factor.op() == Op::Load &&
             std::ranges::any_of(sum.reduction_axes,
                                 [&](const Axis& axis) { return contains(factor, axis.var); });
    };
    if (sum.step || term.op() != Op::Mul || !std::ranges::all_of(term.operands(), is_walked)) {
      sum.value = disturbed(sum.value, size, joined(sum.axes, sum.reduction_axes));
      return;
    }
    // A product has far more terms than its operands have elements.
    const Expr factor = term[varying_.contains(term[0].tensor()) ? 0 : 1];
    const std::vector<Axis> axes =
        axes_over('i', lengths_of(arena(), model_.workload[factor.tensor()]));
    const Expr element = with_operands(factor, variables_of(axes));
    const TensorName name = arena().tensor("Disturbed_" + std::to_string(sources_));
    const Tensor& operand = model_.workload.tensors.emplace_back(
        define(name, Role::Let,
               {.axes = axes, .value = disturbed(element, size * number(product_factor_), axes)}));
    sum.value = substitute(sum.value, {{factor, operand.at(arena(), factor.operands())}});
  }

  Expr disturb_operation(Expr e, std::span<const Axis> axes) {
    if (!is_float(e.type()) || e.operands().empty() || e.op() == Op::Load) return e;
    const double ulps =
        e.op() == Op::Cast ? (is_float(e[0].type()) ? 0.5 : 0) : operator_of(e.op()).ulps;
    if (!is_half(e.type())) return ulps > 0.5 ? disturbed(e, 8 * roundoff(e.type()), axes) : e;
    if (ulps == 0) return e;
    // By less than half a step, so that what is exact stays so.
    std::vector<Expr> operands;
    for (const Expr operand : e.operands()) operands.push_back(as_type(Type::F32, operand));
    const Expr wide = e.op() == Op::Cast ? operands[0] : make(e.op(), operands);
    return cast(e.type(), disturbed(wide, 0.49 * roundoff(e.type()), axes));
  }

  void add(Tensor tensor) {
    const auto varies = [&](TensorName name) { return varying_.contains(name); };
    if (tensor.role == Role::Input || std::ranges::any_of(operands_of(tensor), varies))
      varying_.insert(tensor.name);
    if (tensor.definition && varies(tensor.name) && work_of(*tensor.definition) > 0) {
      Definition& definition = *tensor.definition;
      if (!definition.reducer) {
        definition.value = transform(definition.value,
                                     [&](Expr e) { return disturb_operation(e, definition.axes); });
      } else if (definition.reducer <= Reducer::Prod && is_float(tensor.type)) {
        disturb_sum(definition);
      }
    }
    model_.workload.tensors.push_back(std::move(tensor));
  }

  Model model_;
  double product_factor_;
  TensorName noise_ = arena().tensor(".noise");
  std::set<TensorName> varying_;  ///< What depends on an input.
  uint64_t sources_ = 0;
};

}  // namespace

NoiseMeter::NoiseMeter(const Model& imported, bool allows_winograd)
    : model_(Disturber(imported, allows_winograd).finish()) {}

Array Noise::of(const std::string& output, const Shape& shape) const {
  const auto found = moves.find(output);
  if (found != moves.end() && found->second.shape() == shape) return found->second;
  Array unknown(Type::F64, shape);
  for (int64_t i = 0; i < unknown.size(); ++i) unknown.set_float(i, infinity);
  return unknown;
}

Noise NoiseMeter::measure(Arrays inputs) {
  Array& noise =
      inputs.try_emplace(std::string(noise_port), Type::F32, Shape{period}).first->second;
  const auto outputs = [&] {
    try {
      return model_.run(inputs);
    } catch (const InputError&) {
      return Arrays();
    }
  };
  const Arrays calm = outputs();
  Noise result;
  auto& [moves, changes_shapes] = result;
  for (const auto& [name, values] : calm) moves.try_emplace(name, Type::F64, values.shape());

  uint64_t elements = 0;
  for (const auto& [name, values] : calm) elements += values.size();
  const int runs = std::max(fewest_runs, static_cast<int>(std::bit_width(elements)));
  Choices choices(0);
  for (int run = 0; run < runs; ++run) {
    for (int64_t i = 0; i < period; ++i)
      noise.set_float(i, static_cast<double>(choices.between(-1024, 1024)) / 1024);
    const Arrays moved = outputs();
    const auto shape_of = [](const auto& output) { return output.second.shape(); };
    if (!std::ranges::equal(moved, calm, {}, shape_of, shape_of)) {
      changes_shapes = true;
      continue;
    }
    for (const auto& [name, values] : moved) {
      Array& most = moves.at(name);
      const Array& still = calm.at(name);
      for (int64_t i = 0; i < values.size(); ++i) {
        const double a = number_at(values, i);
        const double b = number_at(still, i);
        if (a == b || (std::isnan(a) && std::isnan(b))) continue;
        most.set_float(i,
                       std::isnan(a - b) ? infinity : std::max(most.float_at(i), std::abs(a - b)));
      }
    }
  }
  return result;
}

}  // namespace tilesmith::oracle
