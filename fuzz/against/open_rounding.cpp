#include "fuzz/against/open_rounding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "onnx/import.h"
#include "oracle/check/answers.h"
#include "oracle/check/models/imported_model.h"
#include "support/median.h"

namespace tilesmith::fuzz {
namespace {

/// As a share of the value.
double few_ulps(Type type) {
  return type == Type::BF16 ? 0x1p-5 : type == Type::F16 ? 0x1p-8 : 0x1p-21;
}

/// One of a model's values, as the reference computes it.
struct Survey {
  Type type;
  Shape shape;
  double usual = 0;  ///< The median magnitude of its nonzero floats.
};

Survey survey_of(OnnxModel onnx, const Arrays& inputs, const std::string& name) {
  onnx.outputs = {name};
  const oracle::ModelPath path = oracle::path_of(import_model(onnx, {.inputs = inputs}), inputs);
  const oracle::Answers answers(path.model.workload, path.values);
  const auto& [tensor, elements] = answers.outputs().front();
  std::vector<double> sizes;
  for (const auto& element : elements) {
    const auto* range = std::get_if<oracle::Enclosure>(&element.expected);
    const double size = range != nullptr ? std::max(-range->low, range->high) : 0;
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  return {tensor->type, tensor->shape, sizes.empty() ? 0 : tilesmith::median(sizes)};
}

const OnnxNode* maker_of(const OnnxModel& onnx, const std::string& name) {
  const auto found = std::ranges::find_if(
      onnx.nodes, [&](const OnnxNode& node) { return std::ranges::count(node.outputs, name) > 0; });
  return found == onnx.nodes.end() ? nullptr : &*found;
}

bool interpolates(const OnnxNode& node) {
  const auto mode = node.attributes.find("mode");
  return node.op == "Resize" && mode != node.attributes.end() &&
         std::get<std::string>(mode->second) != "nearest";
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

std::optional<OpenRounding> open_rounding(const OnnxModel& onnx, const Arrays& inputs,
                                          bool is_optimized) {
  const OnnxNode& node = onnx.nodes.back();
  if (interpolates(node)) {
    // A place is below its extent, and its error is weighed by the step between two neighbours.
    const Survey input = survey_of(onnx, inputs, node.inputs[0]);
    const double extents = std::reduce(input.shape.begin(), input.shape.end(), 0.0);
    return OpenRounding{"the precision of a cell's place",
                        few_ulps(Type::F32) * extents * 2 * input.usual};
  }
  if (!is_optimized || !may_be_folded(onnx, node)) return std::nullopt;
  const Survey output = survey_of(onnx, inputs, onnx.outputs.front());
  return OpenRounding{"weights are rounded again when a scale is folded in",
                      few_ulps(output.type) * output.usual};
}

}  // namespace tilesmith::fuzz
