#include "onnx/sequences.h"

#include <fmt/format.h>

namespace tilesmith {

std::vector<OnnxNode> without_sequences(const std::vector<OnnxNode>& graph,
                                        const std::vector<std::string>& outputs) {
  std::map<std::string, OnnxNode> splits;
  const auto require_tensors = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (name.empty() || !splits.contains(name)) continue;
      throw InputError(fmt::format(
          "{:?} is a sequence, and any use of one but by SequenceAt is not supported", name));
    }
  };

  std::vector<OnnxNode> nodes;
  for (OnnxNode node : graph) {
    about(describe(node), [&] {
      if (node.op == "SequenceAt") {
        if (node.inputs.size() != 2 || !splits.contains(node.inputs[0])) {
          throw InputError("it needs a sequence that SplitToSequence made, and a position");
        }
        const OnnxNode& split = splits.at(node.inputs[0]);
        node.inputs = {split.inputs[0], split.inputs[1], node.inputs[1]};
        node.attributes.insert(split.attributes.begin(), split.attributes.end());
      }
      require_tensors(node.inputs);
      if (node.op != "SplitToSequence") {
        nodes.push_back(node);
        return;
      }
      if (node.inputs.size() > 2 || node.outputs.size() != 1) {
        throw InputError("it has at most two inputs, and one output");
      }
      node.inputs.resize(2);
      if (!splits.emplace(node.outputs[0], node).second)
        throw InputError(fmt::format("{:?} is defined twice", node.outputs[0]));
    });
  }
  require_tensors(outputs);
  return nodes;
}

}  // namespace tilesmith
