#include "onnx/file.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "ir/limits.h"
#include "onnx/external_data.h"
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

Attribute attribute_of(const AttributeProto& from, const std::string& file) {
  switch (from.type()) {
    case AttributeProto::INT: return int64_t{from.i()};
    case AttributeProto::FLOAT: return double{from.f()};
    case AttributeProto::STRING: return from.s();
    case AttributeProto::TENSOR: return values_of(from.t(), file);
    case AttributeProto::INTS: return std::vector<int64_t>(from.ints().begin(), from.ints().end());
    case AttributeProto::FLOATS:
      return std::vector<double>(from.floats().begin(), from.floats().end());
    default: return std::monostate();
  }
}

bool is_default_domain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

OnnxNode node_of(const onnx::NodeProto& from, const std::string& file) {
  OnnxNode node = {
      .name = from.name(),
      .op = (is_default_domain(from.domain()) ? "" : from.domain() + ".") + from.op_type(),
      .inputs = {from.input().begin(), from.input().end()},
      .outputs = {from.output().begin(), from.output().end()}};
  for (const AttributeProto& attribute : from.attribute()) {
    node.attributes[attribute.name()] =
        about(describe(node), [&] { return attribute_of(attribute, file); });
  }
  return node;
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

OnnxModel model_of(onnx::ModelProto& from, const std::string& file) {
  // A file that is cut between two fields still parses.
  if (!from.has_graph()) throw InputError("there is no graph: the file is empty or truncated");
  if (from.opset_import().empty()) throw InputError("no opset is named: the file may be truncated");

  OnnxModel model = {.path = file};
  for (const auto& opset : from.opset_import()) {
    if (is_default_domain(opset.domain())) model.opset = opset.version();
  }
  onnx::GraphProto& graph = *from.mutable_graph();
  if (graph.sparse_initializer_size() > 0) throw InputError("sparse tensors are not supported");
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    about(fmt::format("initializer {:?}", tensor.name()), [&] {
      if (!model.initializers.emplace(tensor.name(), values_of(tensor, file)).second) {
        throw InputError("it is defined twice");
      }
    });
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") model.data_files.insert(entry.value());
    }
    // The weights are in memory once, not twice.
    std::string().swap(*tensor.mutable_raw_data());
  }
  for (const auto& input : graph.input()) {
    model.inputs.push_back(
        about(fmt::format("input {:?}", input.name()), [&] { return input_of(input); }));
  }
  if (std::cmp_greater(graph.node_size(), max_graph_nodes))
    throw InputError(
        fmt::format("it has {} nodes, and the limit is {}", graph.node_size(), max_graph_nodes));
  for (const auto& node : graph.node()) model.nodes.push_back(node_of(node, file));
  for (const auto& output : graph.output()) {
    model.outputs.push_back(output.name());
    if (output.type().tensor_type().elem_type() == TensorProto::UNDEFINED) continue;
    OnnxInput declared =
        about(fmt::format("output {:?}", output.name()), [&] { return input_of(output); });
    // Many tools write an empty shape for one that they do not know.
    if (declared.shape && declared.shape->empty()) declared.shape.reset();
    model.declared_outputs.emplace(output.name(), std::move(declared));
  }
  return model;
}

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
    return model_of(message, path);
  });
}

OnnxTensor read_onnx_tensor(const std::string& path) {
  const std::string bytes = read_file(path, max_message_bytes);
  return reading({.name = path}, [&] {
    const auto message = parse_message<TensorProto>(bytes, "tensor");
    return OnnxTensor{.name = message.name(), .values = values_of(message, path)};
  });
}

}  // namespace tilesmith
