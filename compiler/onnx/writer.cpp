#include <onnx/onnx_pb.h>

#include "onnx/file.h"
#include "onnx/newer_fields.h"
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

/// The domain and the name in an `op`.
std::pair<std::string, std::string> parts_of(const std::string& op) {
  const size_t dot = op.rfind('.');
  if (dot == std::string::npos || dot == 0) return {"", op};
  return {op.substr(0, dot), op.substr(dot + 1)};
}

/// Notes the domains that it meets, since the file must list them.
class MessageWriter {
 public:
  void write(AttributeProto& to, const std::string& name, const Attribute& attribute) {
    to.set_name(name);
    // In the order of Attribute's alternatives.
    constexpr std::array kinds = {AttributeProto::UNDEFINED, AttributeProto::INT,
                                  AttributeProto::FLOAT,     AttributeProto::STRING,
                                  AttributeProto::TENSOR,    AttributeProto::INTS,
                                  AttributeProto::FLOATS,    AttributeProto::STRINGS,
                                  AttributeProto::GRAPH,     AttributeProto::UNDEFINED};
    to.set_type(kinds.at(attribute.index()));
    match(
        attribute, [](std::monostate) {}, [&](int64_t number) { to.set_i(number); },
        [&](double number) { to.set_f(static_cast<float>(number)); },
        [&](const std::string& text) { to.set_s(text); },
        [&](const Array& values) { fill(*to.mutable_t(), "", values); },
        [&](const std::vector<int64_t>& list) { to.mutable_ints()->Add(list.begin(), list.end()); },
        [&](const std::vector<double>& list) {
          for (const double number : list) to.add_floats(static_cast<float>(number));
        },
        [&](const std::vector<std::string>& list) {
          to.mutable_strings()->Add(list.begin(), list.end());
        },
        [&](const Subgraph& graph) { write(*to.mutable_g(), name, *graph); },
        [&](const AttributeReference& reference) {
          to.set_ref_attr_name(reference.name);
          to.set_type(static_cast<AttributeProto::AttributeType>(reference.kind));
        });
  }

  void write(onnx::NodeProto& to, const OnnxNode& node) {
    if (!node.name.empty()) to.set_name(node.name);
    const auto [domain, op] = parts_of(node.op);
    if (!domain.empty()) to.set_domain(*domains_.insert(domain).first);
    to.set_op_type(op);
    for (const std::string& input : node.inputs) to.add_input(input);
    for (const std::string& output : node.outputs) to.add_output(output);
    for (const auto& [name, value] : node.attributes) write(*to.add_attribute(), name, value);
  }

  void write(onnx::GraphProto& to, const std::string& name, const OnnxGraph& graph) {
    const auto declare = [&](onnx::ValueInfoProto& port, const std::string& tensor) {
      port.set_name(tensor);
      if (graph.declared.contains(tensor)) fill(port, graph.declared.at(tensor));
    };
    to.set_name(name);
    for (const std::string& input : graph.inputs) declare(*to.add_input(), input);
    for (const auto& [tensor, values] : graph.initializers)
      fill(*to.add_initializer(), tensor, values);
    for (const OnnxNode& node : graph.nodes) write(*to.add_node(), node);
    for (const std::string& output : graph.outputs) declare(*to.add_output(), output);
  }

  void write(onnx::FunctionProto& to, const std::string& op, const OnnxFunction& function) {
    const auto [domain, name] = parts_of(op);
    to.set_domain(domain);
    to.set_name(name);
    for (const std::string& input : function.body.inputs) to.add_input(input);
    for (const std::string& output : function.body.outputs) to.add_output(output);
    for (const std::string& parameter : function.parameters) to.add_attribute(parameter);
    for (const OnnxNode& node : function.body.nodes) write(*to.add_node(), node);
    for (const auto& [parameter, value] : function.defaults) {
      AttributeProto fallback;
      write(fallback, parameter, value);
      to.mutable_unknown_fields()->AddLengthDelimited(function_defaults_field,
                                                      fallback.SerializeAsString());
    }
  }

  /// For a model or a function, once the nodes are written.
  template <class Message>
  void list_opsets(Message& to, int64_t opset) const {
    to.add_opset_import()->set_version(opset);
    for (const std::string& domain : domains_) {
      onnx::OperatorSetIdProto& other = *to.add_opset_import();
      other.set_domain(domain);
      other.set_version(1);
    }
  }

 private:
  std::set<std::string> domains_;
};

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
  MessageWriter writer;
  onnx::GraphProto& graph = *message.mutable_graph();
  graph.set_name("graph");
  for (const OnnxInput& input : model.inputs) fill(*graph.add_input(), input);
  for (const auto& [name, values] : model.initializers)
    fill(*graph.add_initializer(), name, values);
  for (const OnnxNode& node : model.nodes) writer.write(*graph.add_node(), node);
  for (const std::string& name : model.outputs) {
    if (const auto example = examples.find(name); example != examples.end()) {
      fill(*graph.add_output(),
           declaration_of(name, example->second.type(), example->second.shape()));
    } else {
      graph.add_output()->set_name(name);
    }
  }
  for (const auto& [op, function] : model.functions) {
    onnx::FunctionProto& written = *message.add_functions();
    writer.write(written, op, function);
    writer.list_opsets(written, function.opset.value_or(model.opset));
  }
  writer.list_opsets(message, model.opset);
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
