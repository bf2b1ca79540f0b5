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

/// Of f32, as a share of the value.
constexpr double few_ulps = 0x1p-21;

/// One of a model's values, as the reference computes it.
struct Survey {
  Type type;
  Shape shape;
  double largest = 0;  ///< In magnitude. 0 for integers, which no rounding reaches.
};

Survey survey_of(OnnxModel onnx, const Arrays& inputs, const std::string& name) {
  onnx.outputs = {name};
  const Model model = import_model(onnx, {.inputs = inputs});
  const oracle::Answers answers(model.workload, oracle::given_values(model, inputs));
  const auto& [tensor, elements] = answers.outputs().front();
  Survey survey = {tensor->type, tensor->shape};
  for (const auto& element : elements) {
    if (const auto* range = std::get_if<oracle::Enclosure>(&element.expected))
      survey.largest = std::max({survey.largest, -range->low, range->high});
  }
  return survey;
}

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

OpenRounding rounded_places(const OnnxModel& onnx, const Arrays& inputs) {
  const OnnxNode& node = onnx.nodes.back();
  OpenRounding open = {.name = "the precision of a cell's place"};
  if (attribute_of<std::string>(node, "mode", "nearest") != "nearest") {
    // A place is below its extent, and neighbours differ by up to twice the largest.
    const Survey input = survey_of(onnx, inputs, node.inputs[0]);
    open.slack =
        few_ulps * std::reduce(input.shape.begin(), input.shape.end(), 0.0) * 2 * input.largest;
  }
  const size_t place = onnx.opset < 11 ? 1 : 2;
  const Array* given =
      place < node.inputs.size() ? constant_named(onnx, node.inputs[place]) : nullptr;
  if (given == nullptr) return open;

  const Shape shape = survey_of(onnx, inputs, node.outputs[0]).shape;
  const auto axes = attribute_of<std::vector<int64_t>>(node, "axes", {});
  std::vector<double> scales(shape.size(), 1);
  for (int64_t k = 0; k < given->size(); ++k)
    scales[axes.empty() ? k : axis_in(axes[k], shape.size())] = given->float_at(k);
  open.covers = [node, opset = onnx.opset, scales, shape](int64_t offset) {
    for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
      if (lies_on_a_boundary(node, opset, scales[axis], offset % shape[axis], shape[axis]))
        return true;
    }
    return false;
  };
  return open;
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
  if (node.op == "Resize") return rounded_places(onnx, inputs);

  constexpr auto everything = [](int64_t) { return true; };
  const auto is_huge = [&](const std::string& name) {
    return !name.empty() && survey_of(onnx, inputs, name).largest > 0x1p64;
  };
  if (node.op.ends_with("Normalization") && std::ranges::any_of(node.inputs, is_huge))
    return OpenRounding{"a normalization's factors may overflow in another order", everything};

  if (!is_optimized || !may_be_folded(onnx, node)) return std::nullopt;
  const std::string name = "weights are rounded again when a scale is folded in";
  const Survey output = survey_of(onnx, inputs, onnx.outputs.front());
  if (is_half(output.type)) return OpenRounding{name, everything};
  return OpenRounding{.name = name, .slack = few_ulps * output.largest};
}

}  // namespace tilesmith::fuzz
