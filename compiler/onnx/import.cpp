#include "onnx/import.h"

#include "onnx/graph_scope.h"
#include "onnx/input_shapes.h"

namespace tilesmith {
namespace {

Model imported(const OnnxModel& onnx, const ImportOptions& options) {
  ModelBuilder builder;
  GraphScope scope(builder, onnx);
  Model model;
  for (const auto& [name, type, shape] : fix_inputs(onnx, options)) {
    std::optional<Array> values;
    if (options.inputs.contains(name)) values = options.inputs.at(name);
    const Value input = builder.input(name, type, shape, values);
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
  for (const auto& [farthest, range] : builder.index_checks())
    model.index_checks.push_back({builder.output(farthest), range});
  model.workload = std::move(builder).finish();
  std::erase_if(model.inputs,
                [&](const Port& port) { return model.workload[port.tensor].role != Role::Input; });
  return model;
}

}  // namespace

Model import_model(const OnnxModel& onnx, const ImportOptions& options) {
  return reading({.name = onnx.path}, [&] { return imported(onnx, options); });
}

}  // namespace tilesmith
