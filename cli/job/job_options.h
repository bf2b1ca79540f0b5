// The options of the commands that work on a job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/terminal/options.h"
#include "support/machine/cpu.h"

namespace tilesmith::cli {

struct JobArguments {
  std::string file;
  std::string target;
  std::string cpu{native_cpu_name};
  std::string precision = "f32";
  std::vector<std::string> inputs;  ///< `NAME=FILE.npy`
  std::vector<std::string> shapes;  ///< `INPUT=1,128`, `SIZE=128` or `SIZE=1:512`
  std::vector<std::string> skipped_passes;
  std::string database;
  std::string runner;
  std::optional<int64_t> threads;
  /// Otherwise an input that is left out is an error.
  bool generates_inputs = true;
};

/// The options that fill `arguments`, and then `more`.
std::vector<Option> job_options(JobArguments& arguments, const std::vector<Option>& more);
Option threads_option(JobArguments& arguments);
Option cpu_option(JobArguments& arguments);
Option precision_option(JobArguments& arguments);
Option skip_pass_option(std::vector<std::string>& names);
Option input_option(JobArguments& arguments);
Option shape_option(JobArguments& arguments);
Option target_option(std::string& target);
Option database_option(std::string& path);
Option runner_option(std::string& command);

}  // namespace tilesmith::cli
