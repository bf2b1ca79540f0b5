// The targets that put generated cases to another compiler.

#include <algorithm>

#include "fuzz/against/compare.h"
#include "fuzz/arith/reduce.h"
#include "fuzz/generate/case.h"
#include "fuzz/generate/walk.h"
#include "fuzz/graph/case_file.h"
#include "fuzz/graph/data_sets.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/afresh.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"

namespace tilesmith::fuzz {

extern const FuzzTarget simplify_target;
extern const FuzzTarget graph_target;

namespace {

template <const FuzzTarget& own>
std::string generate_own(Choices& choices, Context& context) {
  return own.generate(choices, context);
}

/// The protocol of adapters has only what format 1 has.
Case case_for_adapters(Choices& choices, Context& context) {
  for (;;) {
    if (Case tile = generate_case(choices, context); fits_format_1(tile.workload)) return tile;
  }
}

std::string generate_whole_trace(Choices& choices, Context& context) {
  return to_string(case_for_adapters(choices, context));
}

/// A trace up to one of the steps that a walk proposed, whether or not that was accepted.
std::string generate_up_to_proposal(Choices& choices, Context& context) {
  Case tile = case_for_adapters(choices, context);
  Walk walk(choices, context, tile);
  std::vector<Trace> traces;
  walk.on_refusal = [&](const Schedule& schedule, const Step* step, const Refusal&) {
    if (step == nullptr || !find_schema(step->primitive)->changes_program) return;
    traces.emplace_back(schedule.trace()).push_back(*step);
  };
  walk.wander(choices.between(2, 10));
  for (Trace taken = walk.schedule().trace(); !taken.empty(); taken.pop_back()) {
    if (find_schema(taken.back().primitive)->changes_program) traces.push_back(taken);
  }
  tile.trace = traces.empty() ? Trace() : choices.pick(traces);
  return to_string(tile);
}

template <Interest interest>
std::optional<Failure> run_kernel(std::string_view text, Context& context) {
  return compare_kernel(parse_case(text), context, interest).failure;
}

std::optional<Failure> run_question(std::string_view text, Context& context) {
  return compare_simplification(parse_question(text), context).failure;
}

std::optional<Failure> run_model(std::string_view bytes, Context& context) {
  OnnxModel onnx = decode_case(bytes);
  std::vector<DataSet> sets = data_sets_of_case(onnx);
  // The opset picks the style to try first, so that it stays while the graph is reduced.
  const auto basic = std::span(sets).first(std::min(sets.size(), basic_styles));
  std::ranges::rotate(basic, basic.begin() + (onnx.opset % std::ssize(basic)));
  return compare_model(onnx, sets, context).failure;
}

}  // namespace

extern const FuzzTarget against_schedule_target = {
    .name = "against-schedule",
    .summary = "Workloads under blind schedules, in another compiler",
    .extension = ".tile",
    .share = 50,
    .request = "kernel",
    .generate = generate_whole_trace,
    .mutate = start_afresh<generate_whole_trace>,
    .run = run_kernel<Interest::WholeTrace>,
    .reduce = reduce_tile,
};

extern const FuzzTarget against_step_target = {
    .name = "against-step",
    .summary = "Steps that Tilesmith takes or refuses, offered to another compiler",
    .extension = ".tile",
    .share = 30,
    .request = "kernel",
    .generate = generate_up_to_proposal,
    .mutate = start_afresh<generate_up_to_proposal>,
    .run = run_kernel<Interest::LastStep>,
    .reduce = reduce_tile,
};

extern const FuzzTarget against_simplify_target = {
    .name = "against-simplify",
    .summary = "Another compiler's simplifications and bounds, checked by Z3",
    .extension = ".arith",
    .share = 20,
    .request = "simplify",
    .generate = generate_own<simplify_target>,
    .mutate = start_afresh<generate_own<simplify_target>>,
    .run = run_question,
    .reduce = reduce_question,
};

extern const FuzzTarget against_graph_target = {
    .name = "against-graph",
    .summary = "ONNX graphs in another runtime, in each of its variants",
    .extension = ".onnx",
    .share = 50,
    .has_comments = false,
    .request = "model",
    .generate = generate_own<graph_target>,
    .mutate = start_afresh<generate_own<graph_target>>,
    .run = run_model,
    .reduce = reduce_graph,
    .listing = [](std::string_view bytes) { return graph_target.listing(bytes); },
};

}  // namespace tilesmith::fuzz
