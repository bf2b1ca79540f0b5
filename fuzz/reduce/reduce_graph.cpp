// Shrinks an ONNX graph: fewer outputs, nodes and attributes, and smaller inputs.

#include <algorithm>

#include "fuzz/graph/generate.h"
#include "fuzz/graph/graph_draft.h"
#include "fuzz/process/isolate.h"
#include "fuzz/reduce/reduce.h"

namespace tilesmith::fuzz {
namespace {

using Candidates = std::vector<OnnxModel>;

void rename_uses(OnnxModel& model, const std::string& from, const std::string& to) {
  for (OnnxNode& node : model.nodes) std::ranges::replace(node.inputs, from, to);
  std::ranges::replace(model.outputs, from, to);
}

OnnxModel without_node(OnnxModel model, size_t place) {
  model.nodes.erase(model.nodes.begin() + static_cast<ptrdiff_t>(place));
  return model;
}

/// The graph up to each node, with the results of that node alone as outputs.
void end_sooner(const OnnxModel& model, Candidates& candidates) {
  for (size_t count = 1; count < model.nodes.size(); ++count) {
    OnnxModel& shorter = candidates.emplace_back(model);
    shorter.nodes.resize(count);
    shorter.outputs = shorter.nodes.back().outputs;
  }
}

void drop_outputs(const OnnxModel& model, Candidates& candidates) {
  for (const std::string& name : model.outputs) {
    if (model.outputs.size() > 1) std::erase(candidates.emplace_back(model).outputs, name);
  }
}

/// A node gives way to nothing, or to one of its operands.
void drop_nodes(const OnnxModel& model, Candidates& candidates) {
  for (size_t place = model.nodes.size(); place-- > 0;) {
    const OnnxNode& node = model.nodes[place];
    candidates.push_back(without_node(model, place));
    for (const std::string& operand : node.inputs) {
      if (operand.empty() || node.outputs.empty()) continue;
      rename_uses(candidates.emplace_back(without_node(model, place)), node.outputs[0], operand);
    }
  }
}

/// A node's results become inputs.
void start_later(const OnnxModel& model, Candidates& candidates) {
  for (size_t place = model.nodes.size(); place-- > 0;) {
    // The importer is asked for their shapes, and it may be what crashes.
    const auto cut = isolated([&](const Board&) {
      OnnxModel start = model;
      start.nodes.resize(place + 1);
      OnnxModel rest = without_node(model, place);
      for (const auto& [name, type, shape] : edges_named(start, model.nodes[place].outputs)) {
        rest.inputs.push_back(declaration_of(name, type, shape));
      }
      return encode_onnx(rest);
    });
    if (cut) candidates.push_back(decode_case(*cut));
  }
}

void drop_options(const OnnxModel& model, Candidates& candidates) {
  for (size_t place = 0; place < model.nodes.size(); ++place) {
    const OnnxNode& node = model.nodes[place];
    for (const auto& [name, value] : node.attributes) {
      candidates.emplace_back(model).nodes[place].attributes.erase(name);
    }
    if (node.inputs.size() > 1) candidates.emplace_back(model).nodes[place].inputs.pop_back();
    if (node.outputs.size() > 1) candidates.emplace_back(model).nodes[place].outputs.pop_back();
  }
}

/// An extent of one input alone, or the same extent in all of them.
void shrink_inputs(const OnnxModel& model, Candidates& candidates) {
  for (size_t place = 0; place < model.inputs.size(); ++place) {
    const auto shape = model.inputs[place].shape.value_or(std::vector<Dimension>());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = shape[axis].extent.value_or(0);
      for (const int64_t smaller : std::set<int64_t>{1, extent / 2, extent - 1}) {
        if (smaller < 1 || smaller >= extent) continue;
        (*candidates.emplace_back(model).inputs[place].shape)[axis].extent = smaller;
        for (OnnxInput& input : candidates.emplace_back(model).inputs) {
          if (!input.shape) continue;
          for (Dimension& other : *input.shape)
            other.extent = other.extent == extent ? smaller : other.extent;
        }
      }
    }
  }
}

}  // namespace

std::string reduce_graph(std::string bytes, const StillFails& still_fails) {
  OnnxModel model;
  try {
    model = decode_case(bytes);
  } catch (const InputError&) {
    return reduce_bytes(std::move(bytes), still_fails);
  }
  std::set<std::string> tried = {bytes};
  const auto improve = [&](void (*edit)(const OnnxModel&, Candidates&)) {
    Candidates candidates;
    edit(model, candidates);
    for (OnnxModel& candidate : candidates) {
      candidate = without_unread_tensors(std::move(candidate));
      const auto [encoded, is_new] = tried.insert(encode_onnx(candidate));
      if (!is_new || !still_fails(*encoded)) continue;
      model = candidate;
      bytes = *encoded;
      return true;
    }
    return false;
  };
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const auto edit :
         {end_sooner, drop_outputs, drop_nodes, start_later, drop_options, shrink_inputs}) {
      while (improve(edit)) shrank = true;
    }
  }
  return bytes;
}

}  // namespace tilesmith::fuzz
