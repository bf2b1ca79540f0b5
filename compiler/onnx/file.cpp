#include "onnx/file.h"

#include <fmt/format.h>
#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "ir/limits.h"
#include "onnx/external_data.h"
#include "onnx/newer_fields.h"
#include "onnx/node_order.h"
#include "runtime/raw_array.h"
#include "support/files/reading.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

/// Protocol buffers end there. Larger models keep their weights in external data.
constexpr size_t max_message_bytes = size_t{1} << 31U;

using onnx::AttributeProto;
using onnx::TensorProto;

template <class Message>
Message parse_message(const std::string& bytes, std::string_view what) {
  Message message;
  if (bytes.size() > INT32_MAX || !message.ParseFromString(bytes)) {
    throw InputError(fmt::format("this is not an ONNX {}, or it is truncated or damaged", what));
  }
  return message;
}

/// Values that are listed as numbers. The field that lists them may be wider than their type.
template <class Field>
Array from_field(Type type, const Shape& shape, const Field& field) {
  if (field.size() != element_count(shape)) {
    throw InputError(fmt::format("{} needs {} values, but there are {}", to_string(type, shape),
                                 element_count(shape), field.size()));
  }
  Array array(type, shape);
  for (int offset = 0; offset < field.size(); ++offset) {
    if constexpr (std::is_floating_point_v<typename Field::value_type>) {
      array.set_float(offset, field[offset]);
    } else {
      // For f16 and bf16 the number is the bit pattern.
      array.set_int(offset, static_cast<int64_t>(field[offset]));
    }
  }
  return array;
}

Array values_of(const TensorProto& tensor, const std::string& file) {
  const Type type = onnx_type(tensor.data_type());
  const Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (tensor.has_segment()) throw InputError("tensors in segments are not supported");
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    ExternalData entries;
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
    return read_external_data(file, entries, type, shape);
  }
  if (tensor.has_raw_data()) return array_from_bytes(type, shape, tensor.raw_data());
  switch (type) {
    case Type::F32: return from_field(type, shape, tensor.float_data());
    case Type::F64: return from_field(type, shape, tensor.double_data());
    case Type::I64: return from_field(type, shape, tensor.int64_data());
    case Type::U32:
    case Type::U64: return from_field(type, shape, tensor.uint64_data());
    default: return from_field(type, shape, tensor.int32_data());
  }
}

bool is_default_domain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string qualified(const std::string& domain, const std::string& name,
                      const std::vector<std::string>& overloads) {
  const bool is_overload = !overloads.empty() && !overloads.back().empty();
  return (is_default_domain(domain) ? "" : domain + ".") + name +
         (is_overload ? ":" + overloads.back() : "");
}

template <class Message>
std::optional<int64_t> default_opset_of(const Message& message) {
  std::optional<int64_t> version;
  for (const auto& opset : message.opset_import()) {
    if (is_default_domain(opset.domain())) version = opset.version();
  }
  return version;
}

OnnxInput input_of(const onnx::ValueInfoProto& from) {
  if (!from.type().has_tensor_type()) throw InputError("only tensors are supported");
  const auto& tensor = from.type().tensor_type();
  OnnxInput input = {.name = from.name(), .type = onnx_type(tensor.elem_type())};
  if (!tensor.has_shape()) return input;
  input.shape.emplace();
  for (const auto& dimension : tensor.shape().dim()) {
    // Some exporters write -1 for an open dimension.
    const bool fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    input.shape->push_back(fixed ? Dimension{.extent = dimension.dim_value()}
                                 : Dimension{.symbol = dimension.dim_param()});
  }
  return input;
}

/// Turns the messages of one file into values. It empties their tensors as it goes, so that the
/// weights are in memory once, not twice.
class MessageReader {
 public:
  explicit MessageReader(std::string file) : file_(std::move(file)) {}

  OnnxModel model_of(onnx::ModelProto& from) {
    // A file that is cut between two fields still parses.
    if (!from.has_graph()) throw InputError("there is no graph: the file is empty or truncated");
    if (from.opset_import().empty())
      throw InputError("no opset is named: the file may be truncated");

    OnnxModel model = {.path = file_, .opset = default_opset_of(from).value_or(0)};
    onnx::GraphProto& graph = *from.mutable_graph();
    model.initializers = initializers_of(graph);
    for (const auto& input : graph.input()) {
      model.inputs.push_back(
          about(fmt::format("input {:?}", input.name()), [&] { return input_of(input); }));
    }
    model.nodes = nodes_of(graph);
    for (const auto& output : graph.output()) {
      model.outputs.push_back(output.name());
      if (output.type().tensor_type().elem_type() == TensorProto::UNDEFINED) continue;
      OnnxInput declared =
          about(fmt::format("output {:?}", output.name()), [&] { return input_of(output); });
      // Many tools write an empty shape for one that they do not know.
      if (declared.shape && declared.shape->empty()) declared.shape.reset();
      model.declared_outputs.emplace(output.name(), std::move(declared));
    }
    for (onnx::FunctionProto& function : *from.mutable_functions()) {
      const std::string op = qualified(function.domain(), function.name(),
                                       field_of(function, function_overload_field));
      about(fmt::format("function {:?}", op), [&] {
        if (!model.functions.emplace(op, function_of(function)).second)
          throw InputError("it is defined twice");
      });
    }
    model.data_files = data_files_;
    return model;
  }

  OnnxFunction function_of(onnx::FunctionProto& from) {
    OnnxFunction function = {.body = {.inputs = {from.input().begin(), from.input().end()},
                                      .nodes = nodes_of(from),
                                      .outputs = {from.output().begin(), from.output().end()}},
                             .parameters = {from.attribute().begin(), from.attribute().end()},
                             .opset = default_opset_of(from)};
    for (const std::string& bytes : field_of(from, function_defaults_field)) {
      auto attribute = parse_message<AttributeProto>(bytes, "attribute");
      function.defaults[attribute.name()] = attribute_of(attribute);
    }
    return function;
  }

  Attribute attribute_of(AttributeProto& from) {
    if (!from.ref_attr_name().empty()) return AttributeReference{from.ref_attr_name(), from.type()};
    switch (from.type()) {
      case AttributeProto::INT: return int64_t{from.i()};
      case AttributeProto::FLOAT: return double{from.f()};
      case AttributeProto::STRING: return from.s();
      case AttributeProto::TENSOR: return take_values(*from.mutable_t());
      case AttributeProto::GRAPH: return subgraph_of(*from.mutable_g());
      case AttributeProto::INTS:
        return std::vector<int64_t>(from.ints().begin(), from.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<double>(from.floats().begin(), from.floats().end());
      case AttributeProto::STRINGS:
        return std::vector<std::string>(from.strings().begin(), from.strings().end());
      default: return std::monostate();
    }
  }

 private:
  Array take_values(TensorProto& tensor) {
    Array values = values_of(tensor, file_);
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") data_files_.insert(entry.value());
    }
    std::string().swap(*tensor.mutable_raw_data());
    return values;
  }

  Arrays initializers_of(onnx::GraphProto& graph) {
    if (graph.sparse_initializer_size() > 0) throw InputError("sparse tensors are not supported");
    Arrays initializers;
    for (TensorProto& tensor : *graph.mutable_initializer()) {
      about(fmt::format("initializer {:?}", tensor.name()), [&] {
        if (!initializers.emplace(tensor.name(), take_values(tensor)).second)
          throw InputError("it is defined twice");
      });
    }
    return initializers;
  }

  OnnxNode node_of(onnx::NodeProto& from) {
    OnnxNode node = {
        .name = from.name(),
        .op = qualified(from.domain(), from.op_type(), field_of(from, node_overload_field)),
        .inputs = {from.input().begin(), from.input().end()},
        .outputs = {from.output().begin(), from.output().end()}};
    for (AttributeProto& attribute : *from.mutable_attribute()) {
      node.attributes[attribute.name()] =
          about(describe(node), [&] { return attribute_of(attribute); });
    }
    return node;
  }

  /// Of a graph or of a function.
  template <class Message>
  std::vector<OnnxNode> nodes_of(Message& from) {
    if (std::cmp_greater(from.node_size(), max_graph_nodes)) {
      throw InputError(
          fmt::format("it has {} nodes, and the limit is {}", from.node_size(), max_graph_nodes));
    }
    std::vector<OnnxNode> nodes;
    for (onnx::NodeProto& node : *from.mutable_node()) nodes.push_back(node_of(node));
    return in_running_order(std::move(nodes));
  }

  Subgraph subgraph_of(onnx::GraphProto& from) {
    OnnxGraph graph = {.initializers = initializers_of(from), .nodes = nodes_of(from)};
    const auto name_of = [&](const onnx::ValueInfoProto& port) {
      if (port.type().tensor_type().elem_type() != TensorProto::UNDEFINED)
        graph.declared.emplace(port.name(), input_of(port));
      return port.name();
    };
    for (const auto& input : from.input()) graph.inputs.push_back(name_of(input));
    for (const auto& output : from.output()) graph.outputs.push_back(name_of(output));
    return std::make_shared<const OnnxGraph>(std::move(graph));
  }

  std::string file_;
  std::set<std::string> data_files_;
};

}  // namespace

std::string describe(const OnnxNode& node) {
  const std::string op = printable(node.op);
  if (!node.name.empty()) return fmt::format("node {:?} ({})", node.name, op);
  if (node.outputs.empty()) return fmt::format("a {} node", op);
  return fmt::format("the {} node that makes {:?}", op, node.outputs.front());
}

int onnx_code(Type type) {
  // In the order of `data_types`.
  constexpr std::array codes = {TensorProto::BOOL,    TensorProto::INT8,     TensorProto::INT16,
                                TensorProto::INT32,   TensorProto::INT64,    TensorProto::UINT8,
                                TensorProto::UINT16,  TensorProto::UINT32,   TensorProto::UINT64,
                                TensorProto::FLOAT16, TensorProto::BFLOAT16, TensorProto::FLOAT,
                                TensorProto::DOUBLE};
  return codes.at(static_cast<size_t>(type));
}

Type onnx_type(int64_t code) {
  const auto* found = std::ranges::find(data_types, code, onnx_code);
  if (found != data_types.end()) return *found;
  if (code == TensorProto::UNDEFINED) throw InputError("there is no element type");
  if (code == TensorProto::STRING) throw InputError("strings are not supported");
  throw InputError(fmt::format(
      "element type {} is not supported: only bool, integers of 8 to 64 bits and real floats "
      "of 16 to 64 bits are",
      code));
}

OnnxModel read_onnx(const std::string& path) {
  return decode_onnx(read_file(path, max_message_bytes), path);
}

OnnxModel decode_onnx(std::string bytes, const std::string& path) {
  return reading({.name = path}, [&] {
    auto message = parse_message<onnx::ModelProto>(std::exchange(bytes, {}), "model");
    return MessageReader(path).model_of(message);
  });
}

std::optional<OnnxFunction> standard_function(const std::string& op) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op);
  if (schema == nullptr || !schema->HasFunction()) return std::nullopt;
  MessageReader reader("");
  onnx::FunctionProto body = *schema->GetFunction();
  OnnxFunction function = reader.function_of(body);
  for (const auto& [name, attribute] : schema->attributes()) {
    AttributeProto fallback = attribute.default_value;
    if (fallback.has_type()) function.defaults[name] = reader.attribute_of(fallback);
  }
  return function;
}

OnnxTensor read_onnx_tensor(const std::string& path) {
  const std::string bytes = read_file(path, max_message_bytes);
  return reading({.name = path}, [&] {
    const auto message = parse_message<TensorProto>(bytes, "tensor");
    return OnnxTensor{.name = message.name(), .values = values_of(message, path)};
  });
}

}  // namespace tilesmith
