#include "cli/cases/check_onnx.h"

#include <algorithm>

#include "cli/job/given_inputs.h"
#include "cli/job/precision.h"
#include "fuzz/graph/data_sets.h"
#include "fuzz/reading/second_reading.h"
#include "oracle/check/models/rounded_import.h"

namespace tilesmith::cli {

OnnxCheck::OnnxCheck(const std::filesystem::path& file, const JobArguments& given,
                     fuzz::Context& context)
    : onnx_(read_onnx(file)), given_(given), context_(context) {
  if (given.inputs.empty() && given.shapes.empty()) sets_ = read_data_sets(onnx_);
  has_witness_ =
      std::ranges::any_of(sets_, [](const DataSet& set) { return set.outputs.has_value(); });
  try {
    if (!has_witness_) fuzz::readers_of(context);
  } catch (const MissingDependency& error) {
    why_unread_ = error.what();
  }
}

Verdict OnnxCheck::run(const CheckOptions& options, const GraphOptions& passes) {
  const ImportOptions given = import_options(onnx_, given_);
  if (sets_.empty()) sets_ = fuzz::plausible_data_sets(onnx_, given);
  // What the user has fixed or bounded is so in the kernels too, as it is for `compile`.
  CheckOptions shaped = options;
  shaped.import = [&](const OnnxModel& onnx, const ImportOptions& more) {
    ImportOptions all = given;
    all.shapes.insert(more.shapes.begin(), more.shapes.end());
    all.inputs.insert(more.inputs.begin(), more.inputs.end());
    return oracle::importing_in(precision_named(given_.precision), options.import)(onnx, all);
  };
  if (lowers_precision(given_)) {
    for (DataSet& set : sets_) set.outputs.reset();
  }
  Verdict verdict = check_model(onnx_, sets_, shaped, passes);
  if (has_witness_ && lowers_precision(given_))
    verdict.skip("stored outputs", "they are of f32, so check the import without --precision");
  if (verdict.finding || has_witness_) return verdict;
  if (!why_unread_.empty()) {
    verdict.skip(std::string(fuzz::second_reading), why_unread_);
    verdict.undecided = "it has no stored outputs, so its import went unjudged. " +
                        std::string(fuzz::how_to_get_second_reading);
    return verdict;
  }
  context_.on_phase = options.on_activity;
  const Verdict second = fuzz::read_again(onnx_, sets_, context_);
  for (const std::string& oracle : second.oracles) verdict.ran(oracle);
  verdict.finding = second.finding;
  if (verdict.undecided.empty()) verdict.undecided = second.undecided;
  return verdict;
}

}  // namespace tilesmith::cli
