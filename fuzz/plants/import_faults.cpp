// Wrong readings of ONNX, and formulas that are right only over the reals. The reference computes
// what was imported, so only the second reading or stored outputs give them away.
#include <algorithm>
#include <cmath>
#include <set>

#include "fuzz/plants/catalog.h"
#include "ir/traverse.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

void clip_to_lower_limit(OnnxNode& node, OnnxModel& /*onnx*/) {
  if (node.op != "Clip") return;
  if (node.inputs.size() > 2 && !node.inputs[1].empty()) node.inputs[2] = node.inputs[1];
  if (node.attributes.contains("min")) node.attributes["max"] = node.attributes.at("min");
}

void swap_forms_of_gelu(OnnxNode& node, OnnxModel& /*onnx*/) {
  if (node.op != "Gelu") return;
  const Attribute& form = node.attributes.emplace("approximate", "none").first->second;
  node.attributes["approximate"] = std::get<std::string>(form) == "none" ? "tanh" : "none";
}

void forget_cubic_coefficient(OnnxNode& node, OnnxModel& /*onnx*/) {
  node.attributes.erase("cubic_coeff_a");
}

/// Changes each part of the definitions that a node of one of the operators has made.
template <Expr (*Change)(Expr)>
void each_part(Model& model, std::initializer_list<std::string_view> operators) {
  for (Tensor& tensor : model.workload.tensors) {
    const auto made = [&](std::string_view op) { return tensor.name.str().starts_with(op); };
    if (!tensor.definition || std::ranges::none_of(operators, made)) continue;
    tensor.definition->value = transform(tensor.definition->value, Change);
  }
}

/// `x - rough - correction` loses its last part.
Expr without_correction(Expr e) {
  return e.op() == Op::Sub && e[0].op() == Op::Sub && is_float(e.type()) ? e[0] : e;
}

/// `(x - mean) * scale + beta` becomes `x * scale + (beta - mean * scale)`.
Expr with_shift(Expr e) {
  if (e.op() != Op::Add || e[0].op() != Op::Mul || e[0][0].op() != Op::Sub) return e;
  const Expr scale = e[0][1];
  return e[0][0][0] * scale + (e[1] - e[0][0][1] * scale);
}

Expr without_scale(Expr e) {
  return e.op() == Op::Select && e[0].op() == Op::Gt && e[1].is_const() ? literal_like(e, 1) : e;
}

/// A place is no longer moved to where f32 puts it.
Expr without_rounding(Expr e) {
  const bool snaps = e.op() == Op::Select && e[1].op() == Op::Cast && e[1][0].op() == Op::Cast;
  return snaps ? e[2] : e;
}

Expr with_every_weight(Expr e) {
  return e.op() == Op::Select && e[0].op() == Op::Or ? e[1] : e;
}

/// A range is counted in f32, where a last step may seem to reach the limit.
void count_range_in_f32(OnnxNode& node, OnnxModel& onnx) {
  const auto is_given = [&](const std::string& name) {
    return onnx.initializers.contains(name) && onnx.initializers.at(name).type() == Type::F32;
  };
  if (node.op != "Range" || !std::ranges::all_of(node.inputs, is_given)) return;
  const auto operand = [&](size_t place) {
    return static_cast<float>(onnx.initializers.at(node.inputs.at(place)).float_at(0));
  };
  const float count = std::ceil((operand(1) - operand(0)) / operand(2));
  Array limit(Type::F32, {});
  limit.set_float(0, operand(0) + ((count - 0.5) * operand(2)));
  node.inputs[1] = node.outputs.at(0) + ".limit";
  onnx.initializers.emplace(node.inputs[1], limit);
}

void clamp_in_silence(Model& model) {
  for (IndexCheck& check : model.index_checks) check.range.extent = INT64_MAX;
}

/// The outputs after one that is listed twice each take the values of the next.
void shift_outputs(Model& model) {
  std::set<std::string> seen;
  auto port = std::ranges::find_if(model.outputs,
                                   [&](const Port& one) { return !seen.insert(one.name).second; });
  for (; model.outputs.end() - port > 1; ++port) std::swap(port->tensor, (port + 1)->tensor);
}

}  // namespace

std::vector<PlantedFault> import_faults() {
  using enum PlantedFault::Fires;
  const auto after = [](void (*corrupt)(Model&)) { return Misreading{.of_model = corrupt}; };
  return {
      {"clip-to-lower-limit", Broadly, Misreading{clip_to_lower_limit}},
      {"gelu-forms-swapped", Broadly, Misreading{swap_forms_of_gelu}},
      {"wrong-cubic-weights", Broadly, Misreading{forget_cubic_coefficient}},
      {"uncorrected-mean",
       AtBoundary,
       after([](Model& model) {
         each_part<without_correction>(model, {"LayerNorm", "GroupNorm", "InstanceNorm"});
       }),
       {"values/layer-norm-of-a-constant-row"}},
      {"batch-norm-by-a-shift",
       AtBoundary,
       after([](Model& model) { each_part<with_shift>(model, {"BatchNorm"}); }),
       {"values/batch-norm-far-from-zero"}},
      {"unscaled-squares", AtBoundary,
       after([](Model& model) { each_part<without_scale>(model, {"ReduceL2"}); })},
      {"resize-by-rounded-scale",
       AtBoundary,
       after([](Model& model) { each_part<without_rounding>(model, {"Resize"}); }),
       {"values/nearest-resize-by-a-fifth"}},
      {"zero-weight-times-infinity", AtBoundary,
       after([](Model& model) { each_part<with_every_weight>(model, {"Resize"}); })},
      {"range-counted-in-f32", AtBoundary, Misreading{count_range_in_f32}},
      {"clamped-index", AtBoundary, after(clamp_in_silence)},
      {"shifted-outputs", AtBoundary, after(shift_outputs)},
  };
}

}  // namespace tilesmith::fuzz
