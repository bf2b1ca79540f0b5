#include "onnx/import.h"

#include <fmt/format.h>

#include "onnx/input_shapes.h"
#include "onnx/operators.h"
#include "onnx/sequences.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

/// Lists every unsupported operator at once, so that the user need not find them one by one.
void require_supported(const OnnxModel& onnx) {
  constexpr size_t nodes_shown = 3;
  std::map<std::string, std::vector<std::string>> unsupported;
  for (const OnnxNode& node : onnx.nodes) {
    if (node.op == "SplitToSequence" || find_operator(node.op) != nullptr) continue;
    unsupported[node.op].push_back(describe(node));
  }
  std::string list;
  for (auto& [op, nodes] : unsupported) {
    if (const size_t count = nodes.size(); count > nodes_shown) {
      nodes.resize(nodes_shown);
      nodes.push_back(fmt::format("and {} more", count - nodes_shown));
    }
    list += fmt::format("\n  {}: {}", printable(op), fmt::join(nodes, ", "));
  }
  if (!list.empty()) throw InputError("these operators are not supported:" + list);
  if (onnx.opset < 1 || onnx.opset > newest_opset) {
    throw InputError(
        fmt::format("opset {} is not supported: the newest is {}", onnx.opset, newest_opset));
  }
}

class Importer {
 public:
  explicit Importer(const OnnxModel& onnx) : onnx_(onnx) {
    for (const OnnxNode& node : onnx.nodes) {
      if (node.op == "Sub") differences_.insert(node.inputs);
    }
  }

  Model import(const ImportOptions& options) && {
    Model model;
    for (const auto& [name, type, shape] : fix_inputs(onnx_, options)) {
      std::optional<Array> values;
      if (options.inputs.contains(name)) values = options.inputs.at(name);
      const Value input = builder_.input(name, type, shape, values);
      bind(name, input);
      model.inputs.push_back({name, input.name});
    }
    for (const auto& [name, values] : onnx_.initializers) {
      if (!values_.contains(name)) bind(name, builder_.constant(values));
    }
    for (const OnnxNode& node : without_sequences(onnx_)) {
      about(describe(node), [&] { import_node(node); });
    }

    if (onnx_.outputs.empty()) throw InputError("the model has no outputs");
    for (const std::string& name : onnx_.outputs) {
      const Value& value = look_up(name);
      if (const auto declared = onnx_.declared_outputs.find(name);
          declared != onnx_.declared_outputs.end()) {
        require_as_declared(declared->second, value.type, value.shape);
      }
      model.outputs.push_back({name, builder_.output(value)});
    }
    for (const auto& [farthest, range] : builder_.index_checks())
      model.index_checks.push_back({builder_.output(farthest), range});
    model.workload = std::move(builder_).finish();
    std::erase_if(model.inputs, [&](const Port& port) {
      return model.workload[port.tensor].role != Role::Input;
    });
    return model;
  }

 private:
  void import_node(const OnnxNode& node) {
    std::vector<std::optional<Value>> inputs(node.inputs.size());
    for (size_t place = 0; place < inputs.size(); ++place) {
      if (!node.inputs[place].empty()) inputs[place] = look_up(node.inputs[place]);
    }
    const OnnxOperator& op = *find_operator(node.op);
    const bool is_subtracted = !node.inputs.empty() && !node.outputs.empty() &&
                               differences_.contains({node.inputs[0], node.outputs[0]});
    NodeContext context(builder_, node, onnx_.opset, std::move(inputs),
                        op.halves == OnnxOperator::Halves::InF32, is_subtracted);
    const Outputs outputs = context.finish(op.define(context));
    for (size_t place = 0; place < node.outputs.size(); ++place) {
      if (!context.has_output(place)) continue;
      if (place >= outputs.size()) throw InputError(fmt::format("it has no output {}", place));
      bind(node.outputs[place], outputs[place]);
    }
  }

  void bind(const std::string& name, const Value& value) {
    if (!values_.emplace(name, value).second) {
      throw InputError(fmt::format("{:?} is defined twice", name));
    }
  }

  const Value& look_up(const std::string& name) const {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    throw InputError(fmt::format("{:?} is used, but nothing before defines it", name));
  }

  const OnnxModel& onnx_;
  ModelBuilder builder_;
  std::map<std::string, Value> values_;
  std::set<std::vector<std::string>> differences_;  ///< The operands of each Sub.
};

}  // namespace

Model import_model(const OnnxModel& onnx, const ImportOptions& options) {
  return reading({.name = onnx.path}, [&] {
    require_supported(onnx);
    return Importer(onnx).import(options);
  });
}

}  // namespace tilesmith
