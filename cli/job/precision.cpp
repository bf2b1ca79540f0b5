#include "cli/job/precision.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/job/runner.h"
#include "graph/precision.h"
#include "oracle/check/models/check_model.h"
#include "oracle/interpret/execution.h"
#include "oracle/native/native_model.h"
#include "support/text/encoding.h"

namespace tilesmith::cli {
namespace {

/// How far one output has moved, over all the runs.
struct Deviation {
  double largest_error = 0;
  double largest_value = 0;
  double squared_errors = 0;
  double squared_values = 0;

  void add(const Array& exact, const Array& rounded) {
    if (exact.shape() != rounded.shape()) {
      largest_error = squared_errors = INFINITY;
      return;
    }
    for (int64_t i = 0; i < exact.size(); ++i)
      add(oracle::number_at(exact, i), oracle::number_at(rounded, i));
  }

  void add(double exact, double rounded) {
    const bool is_same = exact == rounded || (std::isnan(exact) && std::isnan(rounded));
    const double difference = std::abs(rounded - exact);
    const double error = is_same ? 0 : std::isnan(difference) ? INFINITY : difference;
    largest_error = std::max(largest_error, error);
    squared_errors += error * error;
    if (!std::isfinite(exact)) return;
    largest_value = std::max(largest_value, std::abs(exact));
    squared_values += exact * exact;
  }

  double relative() const {
    return squared_errors == 0 ? 0 : std::sqrt(squared_errors / squared_values);
  }
};

struct TrialData {
  std::string source;  ///< In words.
  std::vector<Arrays> sets;
};

TrialData trial_data(const JobArguments& arguments, const Job& job) {
  if (!arguments.inputs.empty()) return {"the given inputs", {job.inputs}};
  if (job.tile) return {"the file's inputs", {job.inputs}};
  TrialData data;
  for (const DataSet& set : read_data_sets(read_onnx(arguments.file))) {
    if (serves(job.model, set.inputs, set.inputs)) data.sets.push_back(set.inputs);
  }
  if (data.sets.empty()) return {"generated inputs", {job.inputs}};
  data.source = fmt::format("{} data set{} beside the model", data.sets.size(),
                            data.sets.size() == 1 ? "" : "s");
  return data;
}

std::vector<Arrays> outputs_on(const TrialData& data, Job job) {
  const Runner runner = runner_for(job, StandIn::Nothing);
  std::vector<Arrays> outputs;
  outputs.reserve(data.sets.size());
  for (const Arrays& inputs : data.sets) {
    job.inputs = inputs;
    outputs.push_back(oracle::cloned(runner.run({})));
  }
  return outputs;
}

Json measure_precision(const JobArguments& arguments, const Console& console) {
  JobArguments here = {.file = arguments.file,
                       .target = "cpu",
                       .inputs = arguments.inputs,
                       .shapes = arguments.shapes,
                       .skipped_passes = arguments.skipped_passes,
                       .threads = arguments.threads};
  Job plain = with_values(load_job(here));
  const TrialData data = trial_data(arguments, plain);
  const std::vector<Arrays> exact = outputs_on(data, std::move(plain));
  here.precision = arguments.precision;
  const std::vector<Arrays> rounded = outputs_on(data, with_values(load_job(here)));

  console.print(fmt::format("The error of {} against f32, on {}:", here.precision, data.source));
  Json::array_t outputs;
  for (const auto& [name, values] : exact[0]) {
    Deviation moved;
    for (size_t set = 0; set < exact.size(); ++set)
      moved.add(exact[set].at(name), rounded[set].at(name));
    console.print(fmt::format("  {}: {:.2g} of its norm, and at most {:.2g} in values up to {:.3g}",
                              printable(name), moved.relative(), moved.largest_error,
                              moved.largest_value));
    outputs.emplace_back(Json::object_t{{"name", name},
                                        {"relative_error", moved.relative()},
                                        {"max_error", moved.largest_error},
                                        {"max_value", moved.largest_value}});
  }
  return Json::object_t{{"type", here.precision}, {"data", data.source}, {"outputs", outputs}};
}

}  // namespace

bool lowers_precision(const JobArguments& arguments) {
  return precision_named(arguments.precision) != Precision::F32;
}

Case with_precision(Case tile, const JobArguments& arguments) {
  if (!lowers_precision(arguments)) return tile;
  if (tile.trace) {
    throw InputError(
        "--precision adds stages and loops, so it is for a file "
        "with no schedule of its own");
  }
  tile.workload =
      task_with_precision(std::move(tile.workload), precision_named(arguments.precision));
  tile.expectations.clear();
  return tile;
}

void report_precision(const JobArguments& arguments, const Console& console, Outcome& outcome) {
  if (!lowers_precision(arguments)) return;
  Json measured;
  try {
    measured = measure_precision(arguments, console);
  } catch (const InputError& error) {
    // Generated values can make a size or an index that the model rejects.
    Console::note(fmt::format("warning: the error of {} was not measured: {}", arguments.precision,
                              error.what()));
  }
  outcome.json.emplace_back("precision", measured);
}

}  // namespace tilesmith::cli
