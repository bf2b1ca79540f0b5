// `check` on a user's ONNX model.
#pragma once

#include <filesystem>

#include "cli/job/job_options.h"
#include "fuzz/target.h"
#include "oracle/check/models/check_model.h"

namespace tilesmith::cli {

/// A model and what it is checked on: the given inputs, else the data sets beside it, else
/// generated ones. Without stored outputs the second reading judges its import.
class OnnxCheck {
 public:
  /// Starts the readers if they are needed, which may install them. Throws InputError.
  OnnxCheck(const std::filesystem::path& file, const JobArguments& given, fuzz::Context& context);

  Verdict run(const CheckOptions& options, const GraphOptions& passes);

 private:
  OnnxModel onnx_;
  const JobArguments& given_;
  std::vector<DataSet> sets_;
  fuzz::Context& context_;
  bool has_witness_ = false;
  std::string why_unread_;
};

}  // namespace tilesmith::cli
