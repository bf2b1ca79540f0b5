#include "fuzz/against/open_rounding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "graph/operators/indexing.h"
#include "oracle/answers.h"
#include "oracle/imported_model.h"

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

template <class T>
T attribute_of(const OnnxNode& node, std::string_view name, const T& otherwise) {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? otherwise : std::get<T>(found->second);
}

/// Whether a Resize puts this cell of an axis at the edge or the middle of a cell of its input, as
/// far as a scale can tell that was rounded to f32. 1.5 / 0.6f is just under 2.5 in f64 and exactly
/// that in f32. So the nearest cell may be either, and a neighbour may have a small weight or none.
bool lies_on_a_boundary(const OnnxNode& node, int64_t opset, double scale, int64_t cell,
                        int64_t extent) {
  if (std::fmod(scale, 0x1p-10) == 0) return false;
  const auto coordinates = attribute_of<std::string>(node, "coordinate_transformation_mode",
                                                     opset < 11 ? "asymmetric" : "half_pixel");
  // In halves of a cell, from the point that the scale leaves in its place.
  const int64_t distance = (2 * cell) + (coordinates == "asymmetric"             ? 0
                                         : coordinates == "half_pixel_symmetric" ? 1 - extent
                                                                                 : 1);
  // The edges of a widened filter move with the scale too.
  const int64_t reach = attribute_of<int64_t>(node, "antialias", 0) != 0 ? 4 : 0;
  for (int64_t halves = distance - reach; halves <= distance + reach; halves += 2) {
    const double place = static_cast<double>(halves) / scale;
    if (halves == 0 && coordinates == "asymmetric") continue;
    if (std::abs(place - std::round(place)) <= std::abs(place) * 0x1p-20) return true;
  }
  return false;
}

std::optional<OpenRounding> rounded_places(const OnnxModel& onnx, const Shape& shape) {
  const OnnxNode& node = onnx.nodes.back();
  const size_t place = onnx.opset < 11 ? 1 : 2;
  if (node.op != "Resize" || node.inputs.size() <= place) return std::nullopt;
  const Array* given = constant_named(onnx, node.inputs[place]);
  if (given == nullptr) return std::nullopt;

  const auto axes = attribute_of<std::vector<int64_t>>(node, "axes", {});
  std::vector<double> scales(shape.size(), 1);
  for (int64_t k = 0; k < given->size(); ++k)
    scales[axes.empty() ? k : axis_in(axes[k], shape.size())] = given->float_at(k);
  const auto covers = [node, opset = onnx.opset, scales, shape](int64_t offset) {
    for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
      if (lies_on_a_boundary(node, opset, scales[axis], offset % shape[axis], shape[axis]))
        return true;
    }
    return false;
  };
  return OpenRounding{"a cell's place under a rounded scale", covers};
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

std::optional<OpenRounding> open_rounding(const OnnxModel& onnx, const Model& imported,
                                          bool is_optimized) {
  const Tensor& output = imported.workload[imported.outputs.front().tensor];
  if (is_optimized && is_half(output.type) && may_be_folded(onnx, onnx.nodes.back())) {
    return OpenRounding{"weights of 16 bits are rounded again when a scale is folded in",
                        [](int64_t) { return true; }};
  }
  return rounded_places(onnx, output.shape);
}

double interpolation_slack(const OnnxModel& onnx, const Arrays& inputs) {
  const OnnxNode& node = onnx.nodes.back();
  if (node.op != "Resize" || attribute_of<std::string>(node, "mode", "nearest") == "nearest")
    return 0;
  OnnxModel before = onnx;
  before.outputs = {node.inputs[0]};
  const Model model = import_model(before, {.inputs = inputs});
  const oracle::Answers answers(model.workload, oracle::given_values(model, inputs));
  const auto& [tensor, elements] = answers.outputs().front();
  double largest = 0;
  for (const auto& element : elements) {
    if (const auto* range = std::get_if<oracle::Enclosure>(&element.expected))
      largest = std::max({largest, -range->low, range->high});
  }
  // A place is below its extent and a few ULPs off, and neighbours differ by twice the largest.
  const auto extents = std::accumulate(tensor->shape.begin(), tensor->shape.end(), 0.0);
  return extents * 0x1p-21 * 2 * largest;
}

}  // namespace tilesmith::fuzz
