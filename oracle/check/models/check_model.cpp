#include "oracle/check/models/check_model.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/check/models/imported_model.h"
#include "oracle/native/gpu_code.h"

namespace tilesmith {
namespace oracle {
namespace {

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

/// Checks the first of `sets`, and those after it that the same code serves. Returns the rest.
std::span<const DataSet> check_leading_sets(const OnnxModel& onnx, std::span<const DataSet> sets,
                                            const CheckOptions& options, const GraphOptions& passes,
                                            Verdict& verdict) {
  Model model;
  verdict.finding =
      attempt("import", options, [&] { model = options.import(onnx, {.inputs = sets[0].inputs}); });
  if (verdict.finding) return {};
  const auto rest = std::ranges::find_if_not(
      sets, [&](const DataSet& set) { return serves(model, sets[0].inputs, set.inputs); });
  const std::span leading(sets.begin(), rest);
  const CompiledModel checked = check_imported(model, leading, options, passes, verdict);
  if (verdict.finding && verdict.finding->blame == untraced &&
      !blame_task(checked.tasks, options, *verdict.finding)) {
    blame_pass(model, leading, options, passes, *verdict.finding);
  }
  return {rest, sets.end()};
}

CheckOptions with_testbed(CheckOptions options) {
  if (!options.testbed) options.testbed = std::make_shared<Testbed>(HostBuild::Fast);
  return options;
}

}  // namespace

}  // namespace oracle

bool serves(const Model& model, const Arrays& first, const Arrays& other) {
  return std::ranges::equal(first, other, [&](const auto& a, const auto& b) {
    const bool decides_a_shape = std::ranges::count(model.inputs, a.first, &Port::name) == 0;
    return a.first == b.first && a.second.type() == b.second.type() &&
           a.second.shape() == b.second.shape() &&
           (!decides_a_shape || std::ranges::equal(a.second.bytes(), b.second.bytes()));
  });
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
