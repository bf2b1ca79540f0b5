#include <onnx/onnx_pb.h>

#include "onnx/file.h"
#include "support/files/writing.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

using onnx::AttributeProto;

void fill(onnx::TensorProto& to, const std::string& name, const Array& values) {
  to.set_name(name);
  to.set_data_type(onnx_code(values.type()));
  for (const int64_t extent : values.shape()) to.add_dims(extent);
  to.set_raw_data(values.bytes().data(), values.bytes().size());
}

void fill(onnx::ValueInfoProto& to, const OnnxInput& port) {
  to.set_name(port.name);
  auto& tensor = *to.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(onnx_code(port.type));
  if (!port.shape) return;
  auto& shape = *tensor.mutable_shape();
  for (const auto& [extent, symbol] : *port.shape) {
    if (extent) {
      shape.add_dim()->set_dim_value(*extent);
    } else {
      shape.add_dim()->set_dim_param(symbol);
    }
  }
}

void fill(AttributeProto& to, const std::string& name, const Attribute& attribute) {
  to.set_name(name);
  // In the order of Attribute's alternatives.
  constexpr std::array kinds = {AttributeProto::UNDEFINED, AttributeProto::INT,
                                AttributeProto::FLOAT,     AttributeProto::STRING,
                                AttributeProto::TENSOR,    AttributeProto::INTS,
                                AttributeProto::FLOATS};
  to.set_type(kinds.at(attribute.index()));
  match(
      attribute, [](std::monostate) {}, [&](int64_t number) { to.set_i(number); },
      [&](double number) { to.set_f(static_cast<float>(number)); },
      [&](const std::string& text) { to.set_s(text); },
      [&](const Array& values) { fill(*to.mutable_t(), "", values); },
      [&](const std::vector<int64_t>& list) { to.mutable_ints()->Add(list.begin(), list.end()); },
      [&](const std::vector<double>& list) {
        for (const double number : list) to.add_floats(static_cast<float>(number));
      });
}

void fill(onnx::NodeProto& to, const OnnxNode& node) {
  if (!node.name.empty()) to.set_name(node.name);
  to.set_op_type(node.op);
  for (const std::string& input : node.inputs) to.add_input(input);
  for (const std::string& output : node.outputs) to.add_output(output);
  for (const auto& [name, value] : node.attributes) fill(*to.add_attribute(), name, value);
}

}  // namespace

OnnxInput declaration_of(const std::string& name, Type type, const Shape& shape) {
  OnnxInput input = {.name = name, .type = type, .shape = std::vector<Dimension>()};
  for (const int64_t extent : shape) input.shape->push_back({.extent = extent});
  return input;
}

std::string encode_onnx(const OnnxModel& model, const Arrays& examples) {
  onnx::ModelProto message;
  message.set_ir_version(onnx::IR_VERSION);
  message.set_producer_name("Tilesmith");
  message.add_opset_import()->set_version(model.opset);
  onnx::GraphProto& graph = *message.mutable_graph();
  graph.set_name("graph");
  for (const OnnxInput& input : model.inputs) fill(*graph.add_input(), input);
  for (const auto& [name, values] : model.initializers)
    fill(*graph.add_initializer(), name, values);
  for (const OnnxNode& node : model.nodes) fill(*graph.add_node(), node);
  for (const std::string& name : model.outputs) {
    if (const auto example = examples.find(name); example != examples.end()) {
      fill(*graph.add_output(),
           declaration_of(name, example->second.type(), example->second.shape()));
    } else {
      graph.add_output()->set_name(name);
    }
  }
  return message.SerializeAsString();
}

bool is_own_onnx(const std::filesystem::path& file) {
  // The producer's name is the second field, after two bytes of version.
  return opening_of(file).find("\x12\x09Tilesmith") == 2;
}

std::string encode_onnx_tensor(const OnnxTensor& tensor) {
  onnx::TensorProto message;
  fill(message, tensor.name, tensor.values);
  return message.SerializeAsString();
}

}  // namespace tilesmith
