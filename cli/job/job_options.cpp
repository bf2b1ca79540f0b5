#include "cli/job/job_options.h"

#include "graph/passes.h"
#include "graph/precision.h"
#include "runtime/thread_pool.h"

namespace tilesmith::cli {

std::vector<Option> job_options(JobArguments& arguments, const std::vector<Option>& more) {
  std::vector<Option> options = {
      {.names = "FILE",
       .to = &arguments.file,
       .help = "A .tile or an .onnx file. `run` and `bench` also take an exported .so",
       .required = true},
      input_option(arguments),
      shape_option(arguments),
      precision_option(arguments),
      skip_pass_option(arguments.skipped_passes),
      database_option(arguments.database),
      target_option(arguments.target)};
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

Option input_option(JobArguments& arguments) {
  return {"--input", &arguments.inputs, "An input's values", "NAME=FILE.npy"};
}

Option shape_option(JobArguments& arguments) {
  return {"--shape", &arguments.shapes,
          "Fix an input's open dimensions, or one size. SIZE=LEAST:MOST bounds a size",
          "NAME=N,N,..."};
}

Option target_option(std::string& target) {
  return {.names = "--target",
          .to = &target,
          .help = "Override the file's target",
          .value_name = "TARGET",
          .offers = {"cpu", "cuda", "opencl"}};
}

Option database_option(std::string& path) {
  return {"--db", &path, "A tuning database", "FILE"};
}

Option runner_option(std::string& command) {
  return {"--runner", &command,
          "Run code on the worker that this starts, as in 'ssh board tilesmith-worker'", "COMMAND"};
}

Option threads_option(JobArguments& arguments) {
  return {.names = "--threads",
          .to = &arguments.threads,
          .help = "Threads for parallel loops. Without it, one for each CPU",
          .value_name = "N",
          .minimum = 1,
          .maximum = max_workers};
}

Option skip_pass_option(std::vector<std::string>& names) {
  Option option = {"--skip-pass", &names, "Turn off one of a model's graph passes", "NAME"};
  for (const GraphPass& pass : graph_passes()) option.choices.emplace_back(pass.name);
  return option;
}

Option precision_option(JobArguments& arguments) {
  return {.names = "--precision",
          .to = &arguments.precision,
          .help = "What the factors of f32 products with weights are rounded to",
          .value_name = "TYPE",
          .choices = {precision_names.begin(), precision_names.end()}};
}

Option cpu_option(JobArguments& arguments) {
  return {.names = "--cpu",
          .to = &arguments.cpu,
          .help = "The CPU to compile for",
          .value_name = "NAME",
          .choices = cpu_names()};
}

}  // namespace tilesmith::cli
