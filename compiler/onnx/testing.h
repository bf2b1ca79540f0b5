// For tests: models in ONNX's own text syntax, and arrays in that of `.tile` files.
#pragma once

#include <gtest/gtest.h>
#include <onnx/defs/parser.h>
#include <unistd.h>

#include <string>

#include "graph/run_testing.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "onnx/import.h"
#include "support/choices.h"
#include "support/files/reading.h"

namespace tilesmith {

/// `graph` is as in `(float[2] x) => (float y) { y = Relu(x) }`. An output with no shape gets no
/// type.
inline onnx::ModelProto onnx_proto(const std::string& graph, int opset = 21) {
  const std::string text =
      "<ir_version: 8, opset_import: [\"\" : " + std::to_string(opset) + "]> test " + graph;
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  for (onnx::ValueInfoProto& output : *model.mutable_graph()->mutable_output()) {
    if (output.type().tensor_type().shape().dim().empty()) output.clear_type();
  }
  return model;
}

inline OnnxModel onnx_model(const std::string& graph, int opset = 21) {
  return decode_onnx(onnx_proto(graph, opset).SerializeAsString(), "test.onnx");
}

/// `f32[2] = [1, 2]`
inline Array array_of(const std::string& text) {
  return *parse_case("input A: " + text + "\noutput B[]: i8 = 0").workload.tensors[0].values;
}

/// The inverse of `array_of`.
inline std::string text_of(const Array& array) {
  std::string values;
  for (int64_t offset = 0; offset < array.size(); ++offset) {
    values += (offset == 0 ? "" : ", ") + to_string(array, offset);
  }
  return to_string(array.type(), array.shape()) + " = [" + values + "]";
}

inline Arrays outputs_of(const OnnxModel& onnx, const Arrays& inputs) {
  ThreadPool pool(2);
  return run_model(import_model(onnx, {.inputs = inputs}), inputs, pool);
}

/// The message of the InputError that `act` throws.
template <class Act>
std::string input_error_of(Act act) {
  try {
    act();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

/// Small whole numbers, on which sums are exact in any order.
inline Array whole_numbers(Type type, const Shape& shape, uint64_t seed) {
  Array values(type, shape);
  Choices choices(seed);
  for (int64_t offset = 0; offset < values.size(); ++offset)
    values.set_float(offset, static_cast<double>(choices.between(-2, 2)));
  return values;
}

/// A workload of floats as a model, and values for its inputs.
inline std::pair<Model, Arrays> model_with_values(const Workload& workload) {
  Model model = {.workload = workload};
  Arrays inputs;
  uint64_t seed = 0;
  for (Tensor& tensor : model.workload.tensors) {
    const Port port = {tensor.name.str(), tensor.name};
    if (tensor.role == Role::Output) model.outputs.push_back(port);
    if (tensor.role == Role::Const)
      tensor.values = whole_numbers(tensor.type, tensor.shape, ++seed);
    if (tensor.role != Role::Input) continue;
    model.inputs.push_back(port);
    inputs.emplace(port.name, whole_numbers(tensor.type, tensor.shape, ++seed));
  }
  return {model, inputs};
}

}  // namespace tilesmith
