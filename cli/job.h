// What `run`, `show` and `bench` work on: a `.tile` file or an ONNX model, seen as tasks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "driver/compile.h"
#include "graph/model.h"
#include "graph/partition.h"
#include "ir/case.h"
#include "lower/lower.h"
#include "schedule/schedule.h"

namespace tilesmith::cli {

struct JobArguments {
  std::string file;
  std::string target;
  std::vector<std::string> inputs;  ///< `NAME=FILE.npy`
  std::vector<std::string> shapes;  ///< `NAME=1,128`
};

/// The options that fill `arguments`, and then `more`.
std::vector<Option> job_options(JobArguments& arguments, const std::vector<Option>& more);
Option threads_option(int& threads);

struct Job {
  Source source;  ///< A model has a name and no text.
  Target target;
  Model model;
  Partition parts;
  std::optional<Case> tile;  ///< Absent for a model.
  Arrays inputs;             ///< By the names of the ports.
};

/// A file whose name ends in `.onnx` is a model. Throws InputError.
Job load_job(const JobArguments& arguments);
/// Gives each input that was not given, and each const, its pinned or generated values.
Job with_values(Job job);

// To these a refusal of the user's schedule is bad input.
Schedule schedule_task(const Job& job, const Task& task);
Kernel lower_task(const Job& job, const Task& task, const LowerOptions& options = {});
std::vector<CompiledKernel> compile_tasks(const Job& job);

}  // namespace tilesmith::cli
