// What `--input` and `--shape` say. All of these throw InputError.
#pragma once

#include "arith/analyzer.h"
#include "cli/job/job_options.h"
#include "onnx/import.h"
#include "runtime/plan.h"

namespace tilesmith::cli {

using Names = std::vector<std::string>;

/// Splits each `NAME=VALUE`. Either side may hold `=`, so the longest of `names` and `sizes` that
/// fits is taken.
std::map<std::string, std::string> assignments(const Names& texts, const Names& names,
                                               std::string_view option, const Names& sizes = {});

/// What `--shape` says. A name that is both an input's and a size's means the input.
struct GivenShapes {
  GivenShapes(const Names& texts, const Names& input_names, const Names& size_names);

  std::map<std::string, Shape, std::less<>> inputs;
  std::map<std::string, Interval, std::less<>> sizes;
};

/// Holds the runs of a `.tile` file's model to what `--shape` says.
void narrow_sizes(Model& model, const Names& texts);

/// An open dimension may have any extent.
Array read_input(const Plan::Port& input, const std::string& file, Position position = {});

ImportOptions import_options(const OnnxModel& onnx, const JobArguments& arguments);

/// `open` are the inputs with no values of their own. Each must be given, unless it may be
/// generated. The first of these returns the complaint, and the second throws it.
std::optional<std::string> missing_inputs(const Names& open, const Arrays& given,
                                          const JobArguments& arguments);
void require_given(const Names& open, const Arrays& given, const JobArguments& arguments);

}  // namespace tilesmith::cli
