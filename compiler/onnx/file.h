// The contents of ONNX files as plain values. Only reading and writing see protobuf.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "ir/array.h"
#include "support/error.h"

namespace tilesmith {

struct OnnxGraph;
/// Never null. It may read the names of the graphs around it.
using Subgraph = std::shared_ptr<const OnnxGraph>;

/// In a function's body: whatever the call gives for the attribute `name`.
struct AttributeReference {
  std::string name;
  int kind = 0;  ///< A code of `AttributeProto.AttributeType`, which only writing needs.
};

/// `std::monostate` is a kind that no supported operator takes, such as a sparse tensor.
using Attribute =
    std::variant<std::monostate, int64_t, double, std::string, Array, std::vector<int64_t>,
                 std::vector<double>, std::vector<std::string>, Subgraph, AttributeReference>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct OnnxNode {
  std::string name;
  /// Outside ONNX's own domain, `domain.op`. One of several overloads is `domain.op:overload`.
  std::string op;
  std::vector<std::string> inputs;  ///< An optional one that is left out has an empty name.
  std::vector<std::string> outputs;
  Attributes attributes;
};

/// An open dimension has no extent, and may have a symbol that it shares with others.
struct Dimension {
  std::optional<int64_t> extent;
  std::string symbol;
};

struct OnnxInput {
  std::string name;
  Type type = Type::F32;
  std::optional<std::vector<Dimension>> shape;  ///< Absent if even the rank is open.
};

/// One with no open dimension.
OnnxInput declaration_of(const std::string& name, Type type, const Shape& shape);

/// A branch, or the body of a loop or of a function.
struct OnnxGraph {
  std::vector<std::string> inputs;
  Arrays initializers;
  std::vector<OnnxNode> nodes;
  std::vector<std::string> outputs;
  /// The inputs and outputs that the file gives the type of a tensor.
  std::map<std::string, OnnxInput> declared = {};
};

struct OnnxFunction {
  OnnxGraph body;
  /// For the attributes that a call leaves out.
  Attributes defaults = {};
  /// The attributes that have no default.
  std::vector<std::string> parameters = {};
  std::optional<int64_t> opset = {};  ///< Without one, the model's.
};

/// Reading puts the nodes of every graph in an order in which they can run.
struct OnnxModel {
  std::string path;
  int64_t opset = 0;
  /// One that is also an initializer has that as its default.
  std::vector<OnnxInput> inputs;
  Arrays initializers;
  std::vector<OnnxNode> nodes;
  std::vector<std::string> outputs;
  /// What the file says of those that it gives a type. Writing leaves it out.
  std::map<std::string, OnnxInput> declared_outputs = {};
  /// Those that its initializers were read from, relative to its folder.
  std::set<std::string> data_files = {};
  /// By the `op` of the nodes that call them.
  std::map<std::string, OnnxFunction, std::less<>> functions = {};
};

/// Reads external data too. Throws InputError, which names the file.
OnnxModel read_onnx(const std::string& path);
/// Likewise, for a file that holds `bytes`.
OnnxModel decode_onnx(std::string bytes, const std::string& path);
/// The body that ONNX's library has for an operator of its own. Nothing if it has none.
std::optional<OnnxFunction> standard_function(const std::string& op);
/// Those of the model's outputs that are among `examples` are declared with their type and shape.
std::string encode_onnx(const OnnxModel& model, const Arrays& examples = {});
/// Whether `encode_onnx` made its contents.
bool is_own_onnx(const std::filesystem::path& file);

struct OnnxTensor {
  std::string name;  ///< May be empty.
  Array values;
};

/// A `.pb` file of ONNX's test layout. Throws InputError, which names the file.
OnnxTensor read_onnx_tensor(const std::string& path);
std::string encode_onnx_tensor(const OnnxTensor& tensor);

/// The type for a code of `TensorProto.DataType`. Throws InputError if there is none.
Type onnx_type(int64_t code);
int onnx_code(Type type);

/// For messages: `node "pool1" (MaxPool)`.
std::string describe(const OnnxNode& node);

}  // namespace tilesmith
