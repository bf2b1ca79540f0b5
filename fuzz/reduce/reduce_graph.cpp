// Shrinks an ONNX graph: fewer outputs, nodes and attributes, and smaller inputs. A real network
// has hundreds of nodes and takes seconds a try, so each edit starts with its largest cut.

#include <algorithm>

#include "fuzz/graph/case_file.h"
#include "fuzz/graph/data_sets.h"
#include "fuzz/graph/generate.h"
#include "fuzz/graph/open_dimensions.h"
#include "fuzz/isolate.h"
#include "fuzz/reduce/reduce.h"
#include "graph/dependencies.h"
#include "onnx/import.h"
#include "onnx/node_order.h"
#include "oracle/check/models/check_model.h"
#include "oracle/native/native_model.h"

namespace tilesmith::fuzz {
namespace {

/// A graph, and the values that the case gives its inputs.
struct Graph {
  OnnxModel model;
  Arrays data = {};
};

/// Returns whether the candidate still fails, after which an edit offers no more.
using Offer = std::function<bool(Graph)>;

/// From `count` down to 1: by halves, and then all those that are few.
std::vector<size_t> lengths_from(size_t count) {
  constexpr size_t few = 16;
  std::vector<size_t> lengths;
  for (; count > 0; count = count > few ? std::max(count / 2, few) : count - 1)
    lengths.push_back(count);
  return lengths;
}

Graph without_nodes(Graph graph, size_t first, size_t end) {
  std::vector<OnnxNode>& nodes = graph.model.nodes;
  nodes.erase(nodes.begin() + static_cast<ptrdiff_t>(first),
              nodes.begin() + static_cast<ptrdiff_t>(end));
  return graph;
}

bool drop_data(const Graph& graph, const Offer& offer) {
  return !graph.data.empty() && offer({graph.model});
}

bool drop_dead_nodes(const Graph& graph, const Offer& offer) {
  std::set<std::string> read(graph.model.outputs.begin(), graph.model.outputs.end());
  Graph alive = graph;
  for (size_t place = graph.model.nodes.size(); place-- > 0;) {
    const OnnxNode& node = graph.model.nodes[place];
    if (std::ranges::any_of(node.outputs,
                            [&](const std::string& name) { return read.contains(name); })) {
      for (const std::string& name : names_read_by(node)) read.insert(name);
    } else {
      alive = without_nodes(std::move(alive), place, place + 1);
    }
  }
  return offer(alive);
}

/// The graph up to a node, with the results of that node alone as outputs.
bool end_sooner(const Graph& graph, const Offer& offer) {
  const size_t count = graph.model.nodes.size();
  return count > 0 && std::ranges::any_of(lengths_from(count - 1), [&](size_t dropped) {
           Graph shorter = without_nodes(graph, count - dropped, count);
           shorter.model.outputs = shorter.model.nodes.back().outputs;
           std::erase(shorter.model.outputs, "");
           return offer(shorter);
         });
}

bool drop_outputs(const Graph& graph, const Offer& offer) {
  for (size_t place = 0; place < graph.model.outputs.size() && graph.model.outputs.size() > 1;
       ++place) {
    Graph fewer = graph;
    fewer.model.outputs.erase(fewer.model.outputs.begin() + static_cast<ptrdiff_t>(place));
    if (offer(fewer)) return true;
  }
  return false;
}

/// A node gives way to nothing, or to one of its operands.
bool drop_nodes(const Graph& graph, const Offer& offer) {
  for (size_t place = graph.model.nodes.size(); place-- > 0;) {
    const OnnxNode& node = graph.model.nodes[place];
    if (offer(without_nodes(graph, place, place + 1))) return true;
    for (const std::string& operand : node.inputs) {
      if (operand.empty() || node.outputs.empty()) continue;
      Graph bypassed = without_nodes(graph, place, place + 1);
      for (OnnxNode& other : bypassed.model.nodes)
        std::ranges::replace(other.inputs, node.outputs[0], operand);
      std::ranges::replace(bypassed.model.outputs, node.outputs[0], operand);
      if (offer(bypassed)) return true;
    }
  }
  return false;
}

/// Likewise in the branches and the bodies of `nodes`, at any depth.
bool drop_within(const std::vector<OnnxNode>& nodes,
                 const std::function<bool(std::vector<OnnxNode>)>& offer) {
  for (size_t place = 0; place < nodes.size(); ++place) {
    for (const auto& [name, attribute] : nodes[place].attributes) {
      const auto* inner = std::get_if<Subgraph>(&attribute);
      if (inner == nullptr) continue;
      const auto offer_inner = [&](std::vector<OnnxNode> fewer) {
        OnnxGraph body = **inner;
        body.nodes = std::move(fewer);
        std::vector<OnnxNode> changed = nodes;
        changed[place].attributes[name] = std::make_shared<const OnnxGraph>(std::move(body));
        return offer(std::move(changed));
      };
      const std::vector<OnnxNode>& own = (*inner)->nodes;
      for (auto last = std::ssize(own); last-- > 0;) {
        std::vector<OnnxNode> fewer = own;
        fewer.erase(fewer.begin() + last);
        if (offer_inner(fewer)) return true;
        if (own[last].op == "Identity" || own[last].outputs.empty()) continue;
        for (const std::string& operand : own[last].inputs) {
          fewer = own;
          fewer[last] = {.op = "Identity", .inputs = {operand}, .outputs = {own[last].outputs[0]}};
          if (!operand.empty() && offer_inner(fewer)) return true;
        }
      }
      if (drop_within(own, offer_inner)) return true;
    }
  }
  return false;
}

bool drop_inner_nodes(const Graph& graph, const Offer& offer) {
  return drop_within(graph.model.nodes, [&](std::vector<OnnxNode> nodes) {
    Graph changed = graph;
    changed.model.nodes = std::move(nodes);
    return offer(changed);
  });
}

/// A result of a branch or a loop goes with the subgraphs' outputs, and a carried one with its
/// inputs too.
OnnxNode without_result(OnnxNode node, ptrdiff_t place) {
  const auto erase = [](std::vector<std::string>& names, ptrdiff_t at) {
    if (at >= 0 && at < std::ssize(names)) names.erase(names.begin() + at);
  };
  const auto walked = node.attributes.find("num_scan_inputs");
  const auto* count =
      walked == node.attributes.end() ? nullptr : std::get_if<int64_t>(&walked->second);
  const ptrdiff_t first_carried = node.op == "Loop" ? 2 : 0;
  for (auto& [name, attribute] : node.attributes) {
    const auto* inner = std::get_if<Subgraph>(&attribute);
    if (inner == nullptr) continue;
    OnnxGraph body = **inner;
    if (first_carried + place < std::ssize(body.inputs) - (count == nullptr ? 0 : *count)) {
      erase(node.inputs, std::ssize(node.inputs) - std::ssize(body.inputs) + first_carried + place);
      erase(body.inputs, first_carried + place);
    }
    erase(body.outputs, std::ssize(body.outputs) - std::ssize(node.outputs) + place);
    attribute = std::make_shared<const OnnxGraph>(std::move(body));
  }
  erase(node.outputs, place);
  return node;
}

bool drop_inner_results(const Graph& graph, const Offer& offer) {
  for (size_t place = 0; place < graph.model.nodes.size(); ++place) {
    const OnnxNode& node = graph.model.nodes[place];
    if (node.op != "If" && !node.attributes.contains("body")) continue;
    for (auto result = std::ssize(node.outputs); result-- > 0 && node.outputs.size() > 1;) {
      Graph fewer = graph;
      fewer.model.nodes[place] = without_result(node, result);
      std::erase(fewer.model.outputs, node.outputs[result]);
      if (offer(fewer)) return true;
    }
  }
  return false;
}

Graph pruned(Graph graph) {
  graph.model = without_unread_tensors(std::move(graph.model));
  std::erase_if(graph.data, [&](const auto& entry) {
    return std::ranges::count(graph.model.inputs, entry.first, &OnnxInput::name) == 0;
  });
  return graph;
}

std::string encoded(Graph graph) {
  graph = pruned(std::move(graph));
  embed_data_sets(graph.model, std::array{DataSet{.inputs = graph.data}});
  return encode_onnx(graph.model);
}

/// What a run of nodes leaves for the rest becomes inputs. With `keeps_values` those get the values
/// that they had, and what depends on no input becomes an initializer.
Graph with_results_given(const Graph& graph, size_t first, size_t end, bool keeps_values) {
  Graph rest = without_nodes(graph, first, end);
  std::set<std::string> read = names_read_by(rest.model.nodes);
  read.insert(rest.model.outputs.begin(), rest.model.outputs.end());
  OnnxModel start = without_nodes(graph, end, graph.model.nodes.size()).model;
  start.outputs.clear();
  for (const OnnxNode& node : std::span(start.nodes).subspan(first)) {
    std::ranges::copy_if(
        node.outputs, std::back_inserter(start.outputs),
        [&](const std::string& name) { return !name.empty() && read.contains(name); });
  }

  const Arrays inputs = plausible_data_sets(start, {.inputs = graph.data})[0].inputs;
  Verdict unheard;
  const Model model = import_for(start, inputs, import_model, unheard);
  const Arrays values = keeps_values ? oracle::NativeModel(model).run(inputs) : Arrays();
  const auto is_input = [&](TensorName name) { return model.workload[name].role == Role::Input; };
  for (const auto& [name, tensor] : model.outputs) {
    const Tensor& result = model.workload[tensor];
    if (keeps_values && std::ranges::none_of(needed_for(model.workload, {tensor}), is_input)) {
      rest.model.initializers.emplace(name, values.at(name));
      continue;
    }
    OnnxInput& input =
        rest.model.inputs.emplace_back(declaration_of(name, result.type, result.shape));
    for (size_t axis = 0; axis < result.open_shape.size(); ++axis) {
      if (result.open_shape[axis].has_sizes())
        input.shape->at(axis) = {.symbol = with_labels(model, result.open_shape[axis])};
    }
    if (keeps_values && !graph.data.empty()) rest.data.emplace(name, values.at(name));
  }
  return rest;
}

bool offer_cut(const Graph& graph, size_t first, size_t end, const Offer& offer) {
  return std::ranges::any_of(std::array{false, true}, [&](bool keeps_values) {
    // The importer and the compiler are asked, and they may be what crashes.
    const auto bytes = isolated(
        [&](const Board&) { return encoded(with_results_given(graph, first, end, keeps_values)); });
    if (!bytes) return false;
    Graph cut = {decode_case(*bytes)};
    for (const DataSet& set : take_data_sets(cut.model)) cut.data = set.inputs;
    return offer(cut);
  });
}

bool start_later(const Graph& graph, const Offer& offer) {
  const size_t count = graph.model.nodes.size();
  return count > 0 && std::ranges::any_of(lengths_from(count - 1), [&](size_t dropped) {
           return offer_cut(graph, 0, dropped, offer);
         });
}

bool give_results(const Graph& graph, const Offer& offer) {
  for (size_t place = graph.model.nodes.size(); place-- > 0;) {
    if (offer_cut(graph, place, place + 1, offer)) return true;
  }
  return false;
}

bool drop_options(const Graph& graph, const Offer& offer) {
  for (size_t place = 0; place < graph.model.nodes.size(); ++place) {
    const OnnxNode& node = graph.model.nodes[place];
    const auto offer_with = [&](const std::function<void(OnnxNode&)>& change) {
      Graph changed = graph;
      change(changed.model.nodes[place]);
      return offer(changed);
    };
    for (const auto& attribute : node.attributes) {
      if (offer_with([&](OnnxNode& own) { own.attributes.erase(attribute.first); })) return true;
    }
    if ((node.inputs.size() > 1 && offer_with([](OnnxNode& own) { own.inputs.pop_back(); })) ||
        (node.outputs.size() > 1 && offer_with([](OnnxNode& own) { own.outputs.pop_back(); }))) {
      return true;
    }
  }
  return false;
}

/// The corner of `values` that has this shape.
Array cropped(const Array& values, const Shape& shape) {
  const Array corner(values.type(), shape);
  const size_t width = size_of(values.type());
  for (int64_t offset = 0; offset < corner.size(); ++offset) {
    int64_t source = 0;
    int64_t stride = 1;
    int64_t rest = offset;
    for (size_t axis = shape.size(); axis-- > 0;
         rest /= shape[axis], stride *= values.shape()[axis])
      source += rest % shape[axis] * stride;
    std::ranges::copy(values.bytes().subspan(source * width, width),
                      corner.bytes().subspan(offset * width).begin());
  }
  return corner;
}

/// Which dimensions get a smaller extent, by the tensor's name and the axis.
using Shrinks = std::function<bool(const std::string& name, size_t axis, int64_t extent)>;

Graph shrunk(Graph graph, int64_t smaller, const Shrinks& shrinks) {
  for (OnnxInput& input : graph.model.inputs) {
    for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      std::optional<int64_t>& extent = (*input.shape)[axis].extent;
      if (extent && shrinks(input.name, axis, *extent)) extent = smaller;
    }
  }
  for (Arrays* arrays : {&graph.data, &graph.model.initializers}) {
    for (auto& [name, values] : *arrays) {
      Shape shape = values.shape();
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shrinks(name, axis, shape[axis])) shape[axis] = smaller;
      }
      if (shape != values.shape()) values = cropped(values, shape);
    }
  }
  return graph;
}

/// An extent wherever it occurs, as a number of channels does; or that of one input alone.
bool shrink_tensors(const Graph& graph, const Offer& offer) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, values] : graph.model.initializers) shapes.emplace(name, values.shape());
  for (const OnnxInput& input : graph.model.inputs) {
    Shape& shape = shapes[input.name] = {};
    for (const Dimension& dimension : input.shape.value_or(std::vector<Dimension>()))
      shape.push_back(dimension.extent.value_or(0));
    if (graph.data.contains(input.name)) shape = graph.data.at(input.name).shape();
  }
  for (const auto& [name, shape] : shapes) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t extent = shape[axis];
      const Shrinks all = [&](const std::string&, size_t, int64_t other) {
        return other == extent;
      };
      const Shrinks one = [&](const std::string& tensor, size_t place, int64_t) {
        return tensor == name && place == axis;
      };
      for (const int64_t smaller : std::set<int64_t>{1, extent / 2, extent - 1}) {
        if (smaller < 1 || smaller >= extent) continue;
        if (offer(shrunk(graph, smaller, all)) || offer(shrunk(graph, smaller, one))) return true;
      }
    }
  }
  return false;
}

/// Each open dimension in turn, at its extent in one of the data sets.
bool fix_dimensions(const Graph& graph, const Offer& offer) {
  if (!has_open_inputs(graph.model)) return false;
  const auto bytes = isolated([&](const Board&) {
    OnnxModel model = graph.model;
    embed_data_sets(model, generate_data_sets(model, value_styles, {.inputs = graph.data}));
    return encode_onnx(model);
  });
  if (!bytes) return false;
  OnnxModel with_sets = decode_case(*bytes);
  for (const DataSet& set : take_data_sets(with_sets)) {
    for (size_t place = 0; place < graph.model.inputs.size(); ++place) {
      const auto& [name, type, shape] = graph.model.inputs[place];
      for (size_t axis = 0; shape && set.inputs.contains(name) && axis < shape->size(); ++axis) {
        if (shape->at(axis).extent) continue;
        Graph fixed = graph;
        const Dimension extent = {.extent = set.inputs.at(name).shape()[axis]};
        const std::string& symbol = shape->at(axis).symbol;
        fixed.model.inputs[place].shape->at(axis) = extent;
        for (OnnxInput& input : fixed.model.inputs) {
          if (!input.shape || symbol.empty()) continue;
          std::ranges::replace_if(
              *input.shape, [&](const Dimension& other) { return other.symbol == symbol; }, extent);
        }
        if (offer(fixed)) return true;
      }
    }
  }
  return false;
}

/// With one of its data sets each. Stored outputs are of the whole graph, and go.
std::vector<Graph> starting_points(OnnxModel model) {
  const std::vector<DataSet> sets = take_data_sets(model);
  if (sets.empty()) return {{model}};
  std::vector<Graph> graphs;
  for (const DataSet& set : sets) {
    for (OnnxInput& input : graphs.emplace_back(model, set.inputs).model.inputs) {
      const auto given = set.inputs.find(input.name);
      if (given != set.inputs.end() && !input.shape)
        input = declaration_of(input.name, input.type, given->second.shape());
    }
  }
  return graphs;
}

}  // namespace

std::string reduce_graph(std::string bytes, const StillFails& still_fails) {
  std::vector<Graph> starts;
  try {
    starts = starting_points(decode_case(bytes));
  } catch (const InputError&) {
    return reduce_bytes(std::move(bytes), still_fails);
  }
  Graph best = starts.front();
  std::set<size_t> tried = {std::hash<std::string>()(bytes)};
  const Offer offer = [&](Graph candidate) {
    std::string text = encoded(candidate);
    if (!tried.insert(std::hash<std::string>()(text)).second || !still_fails(text)) return false;
    best = pruned(std::move(candidate));
    bytes = std::move(text);
    return true;
  };
  // What fails only beside its stored outputs has no smaller form.
  if (!best.data.empty() && encoded(best) != bytes && std::ranges::none_of(starts, offer))
    return bytes;

  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const auto edit : {end_sooner, drop_dead_nodes, start_later, drop_outputs, drop_data,
                            drop_nodes, give_results, drop_inner_results, drop_inner_nodes,
                            drop_options, fix_dimensions, shrink_tensors}) {
      while (edit(Graph(best), offer)) shrank = true;
    }
  }
  return bytes;
}

}  // namespace tilesmith::fuzz
