#include <fmt/core.h>

#include "cli/command.h"
#include "cli/job/output_files.h"
#include "cli/job/precision.h"
#include "cli/job/runner.h"
#include "support/text/encoding.h"

namespace tilesmith::cli {
namespace {

struct RunArguments {
  JobArguments job = {.generates_inputs = false};
  std::string output_dir = ".";
};

Outcome run_run(const RunArguments& arguments, const Console& console) {
  const Job job = load_runnable_job(arguments.job);
  const OutputFiles paths = output_files(job, arguments.output_dir);
  const Runner runner = runner_for(job, StandIn::Host);
  Console::status("running");
  const Arrays& outputs = runner.run({});
  write_outputs(paths, outputs);

  Json::array_t written;
  for (const auto& [name, tensor] : job.model.outputs) {
    const Array& values = outputs.at(name);
    console.print(fmt::format("{}: {} in {}", printable(name),
                              to_string(values.type(), values.shape()), paths.at(name)));
    written.emplace_back(Json::object_t{{"name", name},
                                        {"type", to_string(values.type())},
                                        {"shape", values.shape()},
                                        {"file", paths.at(name)}});
  }
  if (!runner.device.empty()) console.print("Ran on " + runner.device);
  Outcome outcome = {.json = {{"outputs", written},
                              {"device", runner.device.empty() ? Json() : Json(runner.device)}}};
  report_precision(arguments.job, console, outcome);
  return outcome;
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  return {.usage = {.name = "run",
                    .summary = "Compile a program, run it, and write its outputs as .npy files",
                    .example = "tilesmith run model.onnx --input image=cat.npy --output-dir out",
                    .options = job_options(arguments->job,
                                           {{"--output-dir", &arguments->output_dir,
                                             "Where each output's NAME.npy goes", "DIR"},
                                            {"--generate-inputs", &arguments->job.generates_inputs,
                                             "Make up values for the inputs that are not given"},
                                            threads_option(arguments->job),
                                            runner_option(arguments->job.runner)})},
          .run = [arguments](const Console& console) { return run_run(*arguments, console); }};
}

}  // namespace tilesmith::cli
