#include "fuzz/graph/spellings.h"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "fuzz/graph/case_file.h"
#include "fuzz/graph/open_dimensions.h"
#include "ir/text/print.h"
#include "onnx/import.h"
#include "onnx/node_order.h"
#include "onnx/operators.h"
#include "support/choices.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

/// A model's file while it is being written anew, in the folder `inside`.
struct Respelling {
  onnx::ModelProto file;
  const OnnxModel& plain;
  const Model& imported;
  const ScratchFolder& folder;
  Choices& choices;
  ImportOptions options = {};

  onnx::GraphProto& graph() { return *file.mutable_graph(); }
  template <class Items>
  auto& any_of(Items* items) {
    return *items->Mutable(static_cast<int>(choices.below(items->size())));
  }
  TensorProto& any_weights() { return any_of(graph().mutable_initializer()); }
  onnx::NodeProto& any_node() { return any_of(graph().mutable_node()); }
};

void list_values(TensorProto& tensor, const Array& values) {
  tensor.clear_raw_data();
  const Type type = values.type();
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    if (type == Type::F32) {
      tensor.add_float_data(static_cast<float>(values.float_at(offset)));
    } else if (type == Type::F64) {
      tensor.add_double_data(values.float_at(offset));
    } else if (is_half(type)) {
      uint16_t bits = 0;
      std::memcpy(&bits, &values.bytes()[offset * sizeof bits], sizeof bits);
      tensor.add_int32_data(bits);
    } else if (type == Type::I64) {
      tensor.add_int64_data(values.int_at(offset));
    } else if (type == Type::U32 || type == Type::U64) {
      tensor.add_uint64_data(values.int_at(offset));
    } else {
      tensor.add_int32_data(static_cast<int32_t>(values.int_at(offset)));
    }
  }
}

void point_at(TensorProto& tensor, const std::map<std::string, std::string>& entries) {
  tensor.clear_raw_data();
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] : entries) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

void store_outside(Respelling& respelling) {
  std::string all;
  for (TensorProto& tensor : *respelling.graph().mutable_initializer()) {
    const std::string bytes = tensor.raw_data();
    std::map<std::string, std::string> entries = {
        {"location", respelling.choices.pick({"weights/all", "./weights/../weights/all"})}};
    if (!all.empty() || respelling.choices.chance(1, 2))
      entries["offset"] = std::to_string(all.size());
    if (respelling.choices.chance(1, 2)) entries["length"] = std::to_string(bytes.size());
    point_at(tensor, entries);
    all += bytes;
  }
  respelling.folder.write("inside/weights/all", all);
}

/// Equal extents share a symbol, so one input that is given may fix others.
void open_dimensions(Respelling& respelling) {
  std::set<int64_t> fixed;
  for (size_t place = 0; place < respelling.plain.inputs.size(); ++place) {
    auto& tensor = *respelling.graph()
                        .mutable_input(static_cast<int>(place))
                        ->mutable_type()
                        ->mutable_tensor_type();
    Shape shape;
    bool is_needed = false;
    std::set<int64_t> named;
    for (auto& dimension : *tensor.mutable_shape()->mutable_dim()) {
      const int64_t extent = shape.emplace_back(dimension.dim_value());
      const uint64_t way = respelling.choices.below(6);
      if (way == 0) dimension.set_dim_value(-1);
      if (way == 1) dimension.set_dim_param("?");
      if (way == 2) dimension.clear_dim_value();
      if (way == 3 || way == 4)
        dimension.set_dim_param(fmt::format("n{}", *named.insert(extent).first));
      is_needed |= way < 3 || (way < 5 && !fixed.contains(extent));
    }
    if (respelling.choices.chance(1, 8)) {
      tensor.clear_shape();
      is_needed = true;
    } else if (is_needed) {
      fixed.merge(named);
    }
    const OnnxInput& input = respelling.plain.inputs[place];
    const uint64_t by = respelling.choices.between(1, 3);
    if (is_needed && by != 1) respelling.options.shapes[input.name] = shape;
    if (is_needed && by != 2)
      respelling.options.inputs.emplace(input.name, Array(input.type, shape));
  }
}

void declare_outputs(Respelling& respelling) {
  for (int place = 0; const Port& port : respelling.imported.outputs) {
    const Tensor& made = respelling.imported.workload[port.tensor];
    auto& tensor =
        *respelling.graph().mutable_output(place++)->mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(onnx_code(made.type));
    tensor.mutable_shape()->clear_dim();
    for (const int64_t extent : respelling.choices.chance(1, 8) ? Shape() : made.shape) {
      const bool is_unknown = !made.open_shape.empty() || respelling.choices.chance(1, 4);
      tensor.mutable_shape()->add_dim()->set_dim_value(is_unknown ? -1 : extent);
    }
  }
}

/// Moves nodes before the neighbour that they read, so that reading puts them back where they were.
void misorder_nodes(Respelling& respelling) {
  const std::vector<OnnxNode>& nodes = respelling.plain.nodes;
  for (int place = 1; place < std::ssize(nodes); ++place) {
    if (std::ranges::count(nodes[place].inputs, nodes[place - 1].outputs.at(0)) == 0) continue;
    respelling.graph().mutable_node()->SwapElements(place - 1, place);
    ++place;
  }
}

/// A call may have any attribute: one that the body does not refer to changes nothing.
void add_unknown_attribute(Respelling& respelling) {
  respelling.any_node().add_attribute()->set_name("unknown");
  for (onnx::FunctionProto& function : *respelling.file.mutable_functions()) {
    for (onnx::NodeProto& node : *function.mutable_node())
      node.add_attribute()->set_name("unknown");
  }
}

/// Some of the ways together.
void respell(Respelling& respelling) {
  Choices& choices = respelling.choices;
  if (choices.chance(1, 2)) {
    store_outside(respelling);
  } else {
    for (TensorProto& tensor : *respelling.graph().mutable_initializer())
      list_values(tensor, respelling.plain.initializers.at(tensor.name()));
  }
  if (choices.chance(1, 2)) open_dimensions(respelling);
  if (choices.chance(1, 2)) declare_outputs(respelling);
  if (choices.chance(1, 2)) misorder_nodes(respelling);
  if (onnx::NodeProto& node = respelling.any_node(); node.domain().empty())
    node.set_domain("ai.onnx");
  onnx::AttributeProto& note = *respelling.any_node().add_attribute();
  note.set_name(choices.pick({"_output_shapes", "pkg.origin", "onnx_node_name"}));
  note.set_type(onnx::AttributeProto::STRING);
  onnx::OperatorSetIdProto& other = *respelling.file.add_opset_import();
  other.set_domain("elsewhere");
  other.set_version(1);
}

struct Mistake {
  std::string_view name;
  void (*make)(Respelling&);
  bool needs_weights = false;
  bool needs_input = false;
};

void point_astray(Respelling& respelling) {
  TensorProto& tensor = respelling.any_weights();
  const size_t size = tensor.raw_data().size();
  for (const char* name : {"inside/data", "data"}) respelling.folder.write(name, tensor.raw_data());
  std::error_code is_there;
  fs::create_symlink("../data", respelling.folder / "inside/link", is_there);
  using Entries = std::map<std::string, std::string>;
  point_at(
      tensor,
      respelling.choices.pick<Entries>(
          {{},
           {{"location", ""}},
           {{"location", "."}},
           {{"location", "gone"}},
           {{"location", "../data"}},
           {{"location", "../inside/data"}},
           {{"location", "link"}},
           {{"location", respelling.folder / "inside/data"}},
           {{"location", std::string("data\0", 5)}},
           {{"location", "data"},
            {"offset", respelling.choices.pick({"1", "-1", "0x", "", "99999999999999999999"})}},
           {{"location", "data"}, {"length", std::to_string(size + 1)}}}));
}

void misdeclare_output(Respelling& respelling) {
  declare_outputs(respelling);
  auto& tensor = *respelling.graph().mutable_output(0)->mutable_type()->mutable_tensor_type();
  auto& dimensions = *tensor.mutable_shape()->mutable_dim();
  const Tensor& made = respelling.imported.workload[respelling.imported.outputs[0].tensor];
  if (respelling.choices.chance(1, 3)) {
    tensor.set_elem_type(tensor.elem_type() == TensorProto::FLOAT ? TensorProto::INT8
                                                                  : TensorProto::FLOAT);
  } else if (!made.open_shape.empty()) {
    while (dimensions.size() <= std::ssize(made.shape)) dimensions.Add();
  } else {
    (dimensions.empty() || respelling.choices.chance(1, 2) ? *dimensions.Add() : dimensions[0])
        .set_dim_value(1 << 30);
  }
}

void misfit_input(Respelling& respelling) {
  const OnnxInput& input = respelling.plain.inputs[0];
  Shape shape;
  for (const Dimension& dimension : input.shape.value()) shape.push_back(dimension.extent.value());
  auto& tensor = *respelling.graph().mutable_input(0)->mutable_type()->mutable_tensor_type();
  switch (respelling.choices.below(5)) {
    case 0: return tensor.clear_shape();
    case 1:
      tensor.mutable_shape()->add_dim()->set_dim_param("extra");
      respelling.options.shapes[input.name] = shape;
      return;
    case 2: respelling.options.shapes["absent"] = shape; return;
    case 3:
      respelling.options.inputs.emplace(input.name,
                                        Array(input.type == Type::I8 ? Type::U8 : Type::I8, shape));
      return;
    default:
      (shape.empty() ? shape.emplace_back() : shape.back()) += 1;
      respelling.options.shapes[input.name] = shape;
  }
}

constexpr auto mistakes = std::to_array<Mistake>({
    {"an opset out of range",
     [](Respelling& d) {
       d.file.mutable_opset_import(0)->set_version(d.choices.pick<int64_t>({0, newest_opset + 1}));
     }},
    {"no opset", [](Respelling& d) { d.file.clear_opset_import(); }},
    {"no graph", [](Respelling& d) { d.file.clear_graph(); }},
    {"a foreign operator", [](Respelling& d) { d.any_node().set_domain("elsewhere"); }},
    {"an unknown attribute", add_unknown_attribute},
    {"an undefined operand", [](Respelling& d) { d.any_node().add_input("undefined"); }},
    {"a cycle",
     [](Respelling& d) { d.graph().mutable_node(0)->add_input(d.graph().node(0).output(0)); }},
    {"an undefined output", [](Respelling& d) { d.graph().add_output()->set_name("undefined"); }},
    {"a node twice", [](Respelling& d) { *d.graph().add_node() = d.graph().node(0); }},
    {"a wrongly declared output", misdeclare_output},
    {"weights twice",
     [](Respelling& d) { *d.graph().add_initializer() = d.graph().initializer(0); }, true},
    {"a byte too many", [](Respelling& d) { d.any_weights().mutable_raw_data()->push_back(0); },
     true},
    {"a negative extent", [](Respelling& d) { d.any_weights().add_dims(-1); }, true},
    {"weights in segments", [](Respelling& d) { d.any_weights().mutable_segment(); }, true},
    {"external data that is not to be had", point_astray, true},
    {"an input that does not fit", misfit_input, false, true},
});

/// Only the SequenceAt that reads it looks at a sequence's node.
bool has_unread_sequence(const OnnxModel& onnx) {
  const std::set<std::string> read = names_read_by(onnx.nodes);
  return std::ranges::any_of(onnx.nodes, [&](const OnnxNode& node) {
    return node.op == "SplitToSequence" && !read.contains(node.outputs[0]);
  });
}

/// The whole of what a model computes.
std::expected<std::string, std::string> meaning_of(const Respelling& respelling) try {
  respelling.folder.write("inside/model.onnx", respelling.file.SerializeAsString());
  return to_string(
      import_model(read_onnx(respelling.folder / "inside/model.onnx"), respelling.options)
          .workload);
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

/// Of the model in its plain spelling. An input's values count where they decide a size.
std::optional<std::string> meant_by(const Respelling& respelling) try {
  return to_string(import_model(respelling.plain, {.inputs = respelling.options.inputs}).workload);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

std::optional<std::string> misread_spelling(std::string_view bytes) {
  const OnnxModel plain = decode_case(bytes);
  const Model imported = import_model(plain);
  onnx::ModelProto file;
  // Written anew, so that it is in the one spelling that the others are made from.
  if (plain.nodes.empty() || has_open_inputs(plain) || has_unread_sequence(plain) ||
      !file.ParseFromString(encode_onnx(plain)))
    return std::nullopt;
  const ScratchFolder folder;
  fs::create_directories(folder / "inside/weights");
  // The opset stays while a case is reduced.
  Choices choices(plain.opset + (32 * plain.nodes.back().op.size()));
  for (int round = 0; round < 4; ++round) {
    Respelling respelling = {file, plain, imported, folder, choices};
    respell(respelling);
    const auto meaning = meaning_of(respelling);
    const std::optional<std::string> meant = meant_by(respelling);
    if (meant ? meaning != *meant : meaning.has_value())
      return "written in another way, it " +
             (meaning ? "becomes\n" + *meaning : "is refused: " + meaning.error());
  }
  for (const auto& [name, make, needs_weights, needs_input] : mistakes) {
    if ((needs_weights && plain.initializers.empty()) || (needs_input && plain.inputs.empty()))
      continue;
    Respelling respelling = {file, plain, imported, folder, choices};
    make(respelling);
    if (meaning_of(respelling)) return fmt::format("it is accepted with {}", name);
  }
  return std::nullopt;
}

}  // namespace tilesmith::fuzz
