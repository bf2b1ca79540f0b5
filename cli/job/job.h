// What `run`, `show`, `compile` and `bench` work on: a `.tile` file or an ONNX model, seen as
// tasks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/job/job_options.h"
#include "driver/compiled_kernel.h"
#include "graph/model.h"
#include "graph/partition.h"
#include "graph/passes.h"
#include "ir/case.h"
#include "remote/worker.h"
#include "runtime/api/exported_model.h"

namespace tilesmith::cli {

struct Job {
  Source source;  ///< A model has a name and no text.
  Target target;
  Cpu cpu = native_cpu();
  Model model;
  Partition parts;
  std::optional<Case> tile;                     ///< Absent for a model.
  Arrays inputs;                                ///< By the names of the ports.
  SizeValues sizes = {};                        ///< Of the model's open ones, for a run.
  std::map<std::string, int64_t> index_limits;  ///< For the ports that a gather picks by.
  /// For an exported library. Its job has no tasks, and its model only the names of its outputs.
  std::optional<ExportedModel> library;
  std::shared_ptr<remote::Worker> worker;  ///< With `--runner`. The target and the CPU are its.
  int threads = available_cpus();
  std::vector<std::string> files;  ///< All that the command reads.
};

inline bool has_own_schedule(const Job& job) {
  return job.tile && job.tile->trace;
}

/// Sees a model as it is imported, and after each graph pass that rewrites it.
struct ModelObserver {
  std::function<void(const Model&)> after_import;
  std::function<void(const GraphPass&, Workload&)> after_pass;
};

/// A file whose name ends in `.onnx` is a model. With a database, its tasks are tuned. Throws
/// InputError.
Job load_job(const JobArguments& arguments, const ModelObserver& observer = {});
/// With its values. A file whose name ends in `.so` is an exported library.
Job load_runnable_job(const JobArguments& arguments);
/// Values in range for the inputs that hold indices.
Arrays generated_indices(const Job& job);
/// Gives each input that was not given, and each const, its pinned or generated values.
Job with_values(Job job);

/// For the job's target and CPU.
CompileOptions compile_options(const Job& job,
                               CompileOptions::Goal goal = CompileOptions::Goal::Code);
/// `tasks` are the job's. A refusal of the user's schedule is bad input.
std::vector<Module> compile_job(const Job& job, std::span<const Task> tasks,
                                const CompileOptions& options);

}  // namespace tilesmith::cli
