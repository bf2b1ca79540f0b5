#include "fuzz/against/open_rounding.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace tilesmith::fuzz {
namespace {

const OnnxNode* maker_of(const OnnxModel& onnx, const std::string& name) {
  const auto found = std::ranges::find_if(
      onnx.nodes, [&](const OnnxNode& node) { return std::ranges::count(node.outputs, name) > 0; });
  return found == onnx.nodes.end() ? nullptr : &*found;
}

const Array* constant_named(const OnnxModel& onnx, const std::string& name) {
  if (const auto found = onnx.initializers.find(name); found != onnx.initializers.end())
    return &found->second;
  const OnnxNode* maker = maker_of(onnx, name);
  if (maker == nullptr || maker->op != "Constant" || !maker->attributes.contains("value"))
    return nullptr;
  return std::get_if<Array>(&maker->attributes.at("value"));
}

/// 1.5 / 0.6f is just under 2.5 in f64 and exactly that in f32. So the nearest cell may be either,
/// and a neighbour may have a small weight or none.
bool places_by_rounded_scale(const OnnxModel& onnx, const OnnxNode& node) {
  const size_t place = onnx.opset < 11 ? 1 : 2;
  if (node.op != "Resize" || node.inputs.size() <= place) return false;
  const Array* scales = constant_named(onnx, node.inputs[place]);
  for (int64_t k = 0; scales != nullptr && k < scales->size(); ++k) {
    if (std::fmod(scales->float_at(k), 0x1p-10) != 0) return true;
  }
  return false;
}

/// Whether an optimizer may move the node into the weights of the one before it.
bool may_be_folded(const OnnxModel& onnx, const OnnxNode& node) {
  const std::set<std::string_view> scalings = {"BatchNormalization", "Mul", "Div", "Add"};
  const std::set<std::string_view> products = {"Conv", "ConvTranspose", "MatMul", "Gemm"};
  return scalings.contains(node.op) && std::ranges::any_of(node.inputs, [&](const auto& input) {
           const OnnxNode* maker = maker_of(onnx, input);
           return maker != nullptr && (products.contains(maker->op) || may_be_folded(onnx, *maker));
         });
}

}  // namespace

std::optional<std::string> open_rounding(const OnnxModel& onnx, const Model& imported,
                                         bool is_optimized) {
  const OnnxNode& node = onnx.nodes.back();
  if (places_by_rounded_scale(onnx, node)) return "a cell's place under a rounded scale";
  const Type type = imported.workload[imported.outputs.front().tensor].type;
  if (is_optimized && is_half(type) && may_be_folded(onnx, node))
    return "weights of 16 bits are rounded again when a scale is folded in";
  return std::nullopt;
}

}  // namespace tilesmith::fuzz
