#include "oracle/check/models/check_model.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/model_inputs.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/check/models/imported_model.h"
#include "oracle/native/gpu_code.h"

namespace tilesmith {
namespace oracle {
namespace {

/// Throws InputError unless the inputs have types and shapes with which a run of `model` begins.
void require_served(const Model& model, const Arrays& inputs) {
  const SizeValues sizes = sizes_from(model, inputs);
  for (const auto& [name, tensor] : model.inputs) {
    const Tensor& port = model.workload[tensor];
    const auto given = inputs.find(name);
    if (given == inputs.end() || given->second.type() != port.type ||
        given->second.shape() != shape_at(port, sizes))
      throw InputError(fmt::format("the input {:?} must be {}", name, declaration_of(model, port)));
  }
  for (const SizeRequirement& requirement : model.requirements) {
    const Expr difference = at_sizes(requirement.left - requirement.right, sizes);
    if (runs_once(requirement.block, model.exits) && !difference.has_sizes() &&
        value_of(difference, {}) != 0)
      throw InputError(requirement.complaint);
  }
}

/// If one task goes wrong alone, the oracles can name a step or a pass of its lowering.
bool blame_task(std::span<const Task> tasks, const CheckOptions& options, Finding& finding) {
  for (const Task& task : tasks) {
    const auto own = finding_in(task, options);
    if (!own) continue;
    if (own->kind == Finding::Kind::Inaccurate) finding.kind = own->kind;
    finding.blame = own->blame;
    finding.message += "; " + own->message;
    finding.before = own->before;
    finding.after = own->after;
    return true;
  }
  return false;
}

/// Turns the passes off from the last one back, and blames the one whose turn puts the model right.
void blame_pass(const Model& model, std::span<const DataSet> sets, const CheckOptions& options,
                GraphOptions passes, Finding& finding) {
  for (size_t place = graph_passes().size(); place-- > 0;) {
    const std::string_view name = graph_passes()[place].name;
    const GraphOptions with = passes;
    if (!passes.skipped.emplace(name).second) continue;
    Verdict without;
    const CompiledModel again = check_imported(model, sets, options, passes, without);
    if (without.finding) continue;
    finding.blame = name;
    finding.message += fmt::format("; the model is right up to the graph pass {}", name);
    finding.before = to_string(without_values(again.workload));
    finding.after =
        to_string(without_values(check_imported(model, sets, options, with, without).workload));
    return;
  }
}

void check_and_blame(const Model& model, std::span<const DataSet> sets, const CheckOptions& options,
                     const GraphOptions& passes, Verdict& verdict) {
  const CompiledModel checked = check_imported(model, sets, options, passes, verdict);
  if (verdict.finding && verdict.finding->blame == untraced &&
      !blame_task(checked.tasks, options, *verdict.finding)) {
    blame_pass(model, sets, options, passes, *verdict.finding);
  }
}

/// Where `model` reads a size from its data, `run` may work that out when compiling, from the
/// values of the inputs. That is other code.
void check_for_values(const OnnxModel& onnx, const Model& model, const DataSet& set,
                      const CheckOptions& options, const GraphOptions& passes, Verdict& verdict) {
  Model fixed;
  try {
    verdict.finding =
        attempt("import", options, [&] { fixed = options.import(onnx, {.inputs = set.inputs}); });
  } catch (const InputError&) {
    // The values make no valid shape, and the runs have been held to saying so.
    return;
  }
  if (verdict.finding || fixed.inputs.size() == model.inputs.size()) return;
  CheckOptions lenient = options;
  lenient.insists = false;
  check_and_blame(fixed, {&set, 1}, lenient, passes, verdict);
}

/// Checks the first of `sets`, and those after it that the same code serves. Returns the rest.
std::span<const DataSet> check_leading_sets(const OnnxModel& onnx, std::span<const DataSet> sets,
                                            const CheckOptions& options, const GraphOptions& passes,
                                            Verdict& verdict) {
  Model model;
  verdict.finding = attempt("import", options, [&] {
    model = import_for(onnx, sets[0].inputs, options.import, verdict);
  });
  if (verdict.finding) return {};
  const auto rest = std::ranges::find_if_not(sets.subspan(1), [&](const DataSet& set) {
    return serves(model, sets[0].inputs, set.inputs);
  });
  check_and_blame(model, {sets.begin(), rest}, options, passes, verdict);
  if (!verdict.finding && !model.readings.empty() && verdict.iterations <= options.iteration_limit)
    check_for_values(onnx, model, sets[0], options, passes, verdict);
  return {rest, sets.end()};
}

CheckOptions with_testbed(CheckOptions options) {
  if (!options.testbed) options.testbed = std::make_shared<Testbed>(HostBuild::Fast);
  return options;
}

}  // namespace

}  // namespace oracle

bool has_open_dimension(const OnnxInput& input) {
  const auto is_open = [](const Dimension& dimension) { return !dimension.extent; };
  return input.shape && std::ranges::any_of(*input.shape, is_open);
}

Model import_for(const OnnxModel& onnx, const Arrays& inputs, const Importer& import,
                 Verdict& verdict) {
  ImportOptions open;
  for (const auto& [name, values] : inputs) {
    const auto input = std::ranges::find(onnx.inputs, name, &OnnxInput::name);
    if (input == onnx.inputs.end() || onnx.initializers.contains(name)) {
      open.inputs.emplace(name, values);
    } else if (!input->shape) {
      open.shapes.emplace(name, values.shape());
    }
  }
  try {
    Model model = import(onnx, open);
    oracle::require_served(model, inputs);
    return model;
  } catch (const InputError& error) {
    // `run` takes such a model all the same, since its inputs fix its shapes.
    Model fixed = import(onnx, {.inputs = inputs});
    if (std::ranges::any_of(onnx.inputs, has_open_dimension))
      verdict.skip("open dimensions", error.what());
    return fixed;
  }
}

bool serves(const Model& model, const Arrays& first, const Arrays& other) try {
  oracle::require_served(model, other);
  return std::ranges::equal(first, other, [&](const auto& a, const auto& b) {
    const bool decides_a_shape = std::ranges::count(model.inputs, a.first, &Port::name) == 0;
    return a.first == b.first && a.second.type() == b.second.type() &&
           (!decides_a_shape || (a.second.shape() == b.second.shape() &&
                                 std::ranges::equal(a.second.bytes(), b.second.bytes())));
  });
} catch (const InputError&) {
  return false;
}

Verdict check_model(const OnnxModel& onnx, std::span<const DataSet> sets,
                    const CheckOptions& options, const GraphOptions& passes) {
  const CheckOptions shared = oracle::with_testbed(options);
  Verdict verdict;
  while (!sets.empty() && !verdict.finding) {
    sets = oracle::check_leading_sets(onnx, sets, shared, passes, verdict);
  }
  return verdict;
}

}  // namespace tilesmith
