// tilesmith compile: exports a shared library and its C header.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/command.h"
#include "cli/job/job.h"
#include "cli/job/precision.h"
#include "driver/inputs.h"
#include "export/export.h"
#include "graph/planner.h"
#include "ir/sizes.h"
#include "support/text/encoding.h"
#include "tune/store/structure.h"

namespace tilesmith::cli {
namespace {

struct CompileArguments {
  JobArguments job;
  std::string output;
  bool sanitize = false;
};

Json::array_t list_ports(const Model& model, std::span<const Port> ports, std::string_view role,
                         const Console& console) {
  Json::array_t listed;
  for (const auto& [name, tensor_name] : ports) {
    const Tensor& tensor = model.workload[tensor_name];
    console.print(fmt::format("{} {}: {}", role, printable(name), declaration_of(model, tensor)));
    // An open extent is text, as in "past + tokens".
    Json::array_t shape;
    for (const Expr length : lengths_of(*model.workload.arena, tensor))
      shape.push_back(length.is_const() ? Json(length.int_value())
                                        : Json(with_labels(model, length)));
    listed.emplace_back(
        Json::object_t{{"name", name}, {"type", to_string(tensor.type)}, {"shape", shape}});
  }
  return listed;
}

Json::array_t list_sizes(const Model& model, const Console& console) {
  Json::array_t listed;
  const Plan plan = plan_of_ports(model);
  std::set<size_t> of_ports;
  for (const auto* ports : {&plan.inputs, &plan.outputs}) {
    for (const Plan::Port& port : *ports) {
      for (const Formula& length : port.open_shape)
        std::ranges::copy(length.sizes(), std::inserter(of_ports, of_ports.end()));
    }
  }
  for (const auto& [name, least, most] : plan.sizes) {
    if (of_ports.contains(listed.size()))
      console.print(fmt::format("size {} = {}:{}", printable(name), least, most));
    listed.emplace_back(Json::object_t{{"name", name}, {"least", least}, {"most", most}});
  }
  return listed;
}

/// Says which are tuned, in text only if there is a database.
Json::array_t list_tasks(const Job& job, bool has_database, const Console& console) {
  Json::array_t listed;
  for (const Task& task : job.parts.tasks) {
    if (task.stands_by) continue;
    const std::string_view schedule = task.tuned              ? "tuned"
                                      : has_own_schedule(job) ? "own"
                                                              : "default";
    if (has_database)
      console.print(fmt::format("task {}: {}{}", printable(task.name), schedule,
                                task.is_rewritten ? ", by Winograd" : ""));
    listed.emplace_back(Json::object_t{{"name", task.name}, {"schedule", schedule}});
  }
  return listed;
}

/// The operations that one run executes, and so not those that Winograd saves.
double flop_of(const Partition& parts, const SizeValues& sizes) {
  std::vector<double> each;
  each.reserve(parts.tasks.size());
  for (const Task& task : parts.tasks)
    each.push_back(task.stands_by ? 0 : tune::flop_of(at_sizes(task.workload, sizes)));
  double flop = 0;
  for (const TaskCall& call : parts.calls) flop += each[call.task];
  return flop;
}

Outcome export_job(const CompileArguments& arguments, const Console& console) {
  const std::string& library = arguments.output;
  ExportOptions options = {.cpu = cpu_named(arguments.job.cpu), .sanitize = arguments.sanitize};
  require_exportable(library, options);
  const Job job = with_values(load_job(arguments.job));
  options.target = job.target;
  options.inputs = job.files;
  require_exportable(library, options);
  const Case tile = job.tile.value_or(Case());
  for (const auto& [name, tensor] : job.model.inputs) options.seeds[name] = seed_of(tile, tensor);
  options.sample_sizes = job.sizes;
  options.indices = generated_indices(job);
  options.before_stage = [](std::string_view stage) { Console::status(std::string(stage)); };
  export_library(job.model, job.parts.calls,
                 compile_job(job, job.parts.tasks, options.for_driver()), library, options);

  const uintmax_t bytes = std::filesystem::file_size(library);
  Outcome outcome = {
      .json = {{"library", library},
               {"header", header_path(library)},
               {"bytes", bytes},
               {"flop", flop_of(job.parts, job.sizes)},
               {"target", to_string(job.target)},
               {"cpu", job.cpu.name},
               {"tasks", list_tasks(job, !arguments.job.database.empty(), console)},
               {"sizes", list_sizes(job.model, console)},
               {"inputs", list_ports(job.model, job.model.inputs, "input", console)},
               {"outputs", list_ports(job.model, job.model.outputs, "output", console)}}};
  console.print(fmt::format("Wrote {} ({:.1f} MB) and {}, with --target {} --cpu {}", library,
                            static_cast<double>(bytes) / 1e6, header_path(library),
                            to_string(job.target), job.cpu.name));
  report_precision(arguments.job, console, outcome);
  return outcome;
}

}  // namespace

Command compile_command() {
  const auto arguments = std::make_shared<CompileArguments>();
  return {.usage = {.name = "compile",
                    .summary = "Export a shared library with its weights, and a C header",
                    .example = "tilesmith compile model.onnx -o model.so --cpu x86-64-v3",
                    .options = job_options(
                        arguments->job, {{.names = "-o,--output",
                                          .to = &arguments->output,
                                          .help = "The library. Its header goes beside it",
                                          .value_name = "FILE.so",
                                          .required = true},
                                         cpu_option(arguments->job),
                                         {"--sanitize", &arguments->sanitize,
                                          "For programs that are built with AddressSanitizer"}})},
          .run = [arguments](const Console& console) { return export_job(*arguments, console); }};
}

}  // namespace tilesmith::cli
