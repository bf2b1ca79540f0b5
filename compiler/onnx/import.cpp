#include "onnx/import.h"

#include <fmt/format.h>

#include "onnx/graph_scope.h"
#include "onnx/input_shapes.h"

namespace tilesmith {
namespace {

Model imported(const OnnxModel& onnx, const ImportOptions& options,
               std::span<const ShapedInput> inputs, OpenSizes& sizes, Folder& folder) {
  ModelBuilder builder(sizes, folder);
  GraphScope scope(builder, onnx);
  Model model;
  for (const auto& [name, type, dimensions] : inputs) {
    std::optional<Array> values;
    if (options.inputs.contains(name)) values = options.inputs.at(name);
    Extents shape;
    for (const auto& [extent, symbol] : dimensions)
      shape.push_back(extent ? Extent(*extent) : sizes.dimension(symbol));
    const Value input = about(fmt::format("input {:?}", name),
                              [&] { return builder.input(name, type, shape, values); });
    scope.bind(name, input);
    model.inputs.push_back({name, input.name});
  }

  const Outputs outputs = scope.define(onnx.initializers, onnx.nodes, onnx.outputs);
  if (outputs.empty()) throw InputError("the model has no outputs");
  for (size_t place = 0; const std::string& name : onnx.outputs) {
    const Value& value = outputs[place++];
    if (const auto declared = onnx.declared_outputs.find(name);
        declared != onnx.declared_outputs.end()) {
      require_as_declared(declared->second, value.type, value.shape);
    }
    model.outputs.push_back({name, builder.output(value)});
  }
  std::move(builder).finish(model);
  std::erase_if(model.inputs,
                [&](const Port& port) { return model.workload[port.tensor].role != Role::Input; });
  return model;
}

Model imported(const OnnxModel& onnx, const ImportOptions& options) {
  const std::vector<ShapedInput> inputs = shaped_inputs(onnx, options);
  OpenSizes sizes;
  for (const ShapedInput& input : inputs) {
    for (const auto& [extent, symbol] : input.shape) {
      if (extent) continue;
      const auto given = options.dimensions.find(symbol);
      sizes.declare(
          symbol, given == options.dimensions.end() ? std::nullopt : std::optional(given->second));
    }
  }
  for (Folder folder;;) {
    sizes.begin_attempt();
    try {
      return imported(onnx, options, inputs, sizes, folder);
    } catch (const ImportAgain&) {
      continue;
    }
  }
}

}  // namespace

Model import_model(const OnnxModel& onnx, const ImportOptions& options) {
  return reading({.name = onnx.path}, [&] { return imported(onnx, options); });
}

}  // namespace tilesmith
