#include "cli/job/job.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/job/given_inputs.h"
#include "cli/job/precision.h"
#include "cli/job/tile_file.h"
#include "driver/device_kernel.h"
#include "driver/inputs.h"
#include "graph/compile_tasks.h"
#include "graph/model_inputs.h"
#include "graph/passes.h"
#include "graph/planner.h"
#include "graph/precision.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "support/files/reading.h"
#include "tune/forms.h"
#include "tune/store/apply.h"

namespace tilesmith::cli {
namespace {

Job tile_job(const JobArguments& arguments) {
  auto [source, tile] = load_tile(arguments.file, arguments.target);
  tile = with_precision(std::move(tile), arguments);
  if (std::ranges::count(arguments.skipped_passes, "winograd") <
      std::ssize(arguments.skipped_passes))
    throw InputError("--skip-pass is for ONNX models, but for `winograd`");
  Job job = {.source = source,
             .target = tile.target,
             .model = whole_model(tile.workload),
             .parts = single_task(source.name, tile.workload),
             .tile = tile};
  narrow_sizes(job.model, arguments.shapes);
  Names names;
  for (const Port& input : job.model.inputs) names.push_back(input.name);
  const std::vector<Plan::Port> ports = plan_of_ports(job.model).inputs;
  for (const auto& [name, file] : assignments(arguments.inputs, names, "--input")) {
    job.inputs.emplace(name, reading(source, [&] {
                         return read_input(*std::ranges::find(ports, name, &Plan::Port::name), file,
                                           tile.workload.find(name)->position);
                       }));
  }
  // A file that is given none of its open inputs runs on the values of its seed.
  std::erase_if(
      names, [&](const std::string& name) { return tile.workload.find(name)->values.has_value(); });
  if (std::ranges::any_of(names,
                          [&](const std::string& name) { return job.inputs.contains(name); }))
    require_given(names, job.inputs, arguments);
  return job;
}

void choose_machine(Job& job, const JobArguments& arguments) {
  job.cpu = cpu_named(arguments.cpu);
  job.threads = static_cast<int>(arguments.threads.value_or(available_cpus()));
  if (arguments.runner.empty()) {
    job.target = resolved(job.target);
    return;
  }
  const auto threads = static_cast<int32_t>(arguments.threads.value_or(0));
  job.worker = std::make_shared<remote::Worker>(
      remote::WorkerOptions{arguments.runner, {job.target.kind, threads}});
  const tune::Platform platform = tune::platform_of(job.target, job.worker->machine());
  job.target = platform.target;
  if (arguments.cpu == native_cpu_name) job.cpu = platform.cpu;
  const auto has = [&](const std::string& feature) { return platform.cpu.has(feature); };
  if (job.cpu.architecture != platform.cpu.architecture ||
      !std::ranges::all_of(job.cpu.features, has))
    throw InputError(fmt::format("the runner's CPU cannot run code for --cpu {}", arguments.cpu));
  job.threads = job.worker->machine().threads;
}

void use_database(const tune::Database& database, Job& job, const JobArguments& arguments,
                  Partition& parts) {
  const tune::Freedom freedom = tune::freedom_for(
      {job.target, job.cpu}, {arguments.skipped_passes.begin(), arguments.skipped_passes.end()},
      /*is_model=*/!job.tile);
  for (const std::string& warning : apply_records(database, freedom, job.model.workload, parts))
    Console::note("warning: " + warning);
}

Job onnx_job(const JobArguments& arguments, const ModelObserver& observer) {
  Job job = {.source = {.name = arguments.file}};
  if (!arguments.target.empty()) job.target = parse_target(arguments.target);
  Console::status("importing");
  OnnxModel onnx = read_onnx(arguments.file);
  const ImportOptions options = import_options(onnx, arguments);
  Names open;
  for (const OnnxInput& input : onnx.inputs) {
    if (!onnx.initializers.contains(input.name)) open.push_back(input.name);
  }
  try {
    job.model = import_model(onnx, options);
  } catch (const InputError& error) {
    // What is missing may be the cause, or the model may be at fault as well.
    const auto missing = missing_inputs(open, options.inputs, arguments);
    throw missing ? InputError(fmt::format("{}\n{}", error.what(), *missing)) : error;
  }
  require_given(open, options.inputs, arguments);
  job.index_limits = index_limits(job.model);
  for (const std::string& file : onnx.data_files)
    job.files.push_back(std::filesystem::path(arguments.file).parent_path() / file);
  onnx = {};  // Weights that the passes replace can now be freed.
  job.model.workload =
      with_precision(std::move(job.model.workload), precision_named(arguments.precision));
  if (observer.after_import) observer.after_import(job.model);
  choose_machine(job, arguments);
  GraphOptions passes = {
      .skipped = {arguments.skipped_passes.begin(), arguments.skipped_passes.end()},
      .cpu = cpu_unless_gpu(job.target, job.cpu),
      .before_pass =
          [](const GraphPass& pass) { Console::status(fmt::format("graph pass {}", pass.name)); },
      .after_pass = observer.after_pass};
  if (!arguments.database.empty()) {
    passes.tune = [&](Workload& /*model*/, Partition& parts, const PassNames& /*skipped*/) {
      use_database({arguments.database, tune::Database::Open::Existing}, job, arguments, parts);
    };
  }
  job.parts = optimize(job.model, passes);
  job.inputs = options.inputs;
  return job;
}

/// A name may hold `=` too, so each that could be the file is taken for one.
Names files_named(const JobArguments& arguments) {
  Names files = {arguments.file, arguments.database};
  for (const std::string& text : arguments.inputs) {
    for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1))
      files.push_back(text.substr(at + 1));
  }
  return files;
}

bool names_library(const JobArguments& arguments) {
  return arguments.file.ends_with(".so");
}

/// Pinned values are repeated as far as they have to be, so that indices stay in range.
Array sample_values(Type type, const ExportedModel::Sample& sample, const Shape& shape) {
  if (!sample.pinned) return generate_values(type, shape, ValueStyle::Real, sample.seed);
  Array values(type, shape);
  const std::span<const std::byte> pinned = sample.pinned->bytes();
  for (size_t byte = 0; !pinned.empty() && byte < values.bytes().size(); ++byte)
    values.bytes()[byte] = pinned[byte % pinned.size()];
  return values;
}

Job library_job(const JobArguments& arguments) {
  const ExportedModel library(arguments.file);
  if ((!arguments.shapes.empty() && !library.has_open_sizes()) || !arguments.target.empty() ||
      !arguments.skipped_passes.empty() || !arguments.database.empty() ||
      lowers_precision(arguments)) {
    throw InputError(
        "a library's shapes, passes, precision, schedules and target were fixed when it was "
        "compiled");
  }
  if (!arguments.runner.empty())
    throw InputError("--runner needs the file that the library was compiled from");
  Job job = {.source = {.name = arguments.file},
             .library = library,
             .threads = static_cast<int>(arguments.threads.value_or(available_cpus())),
             .files = files_named(arguments)};
  for (const Plan::Port& output : library.outputs())
    job.model.outputs.push_back({.name = output.name});
  Names names;
  for (const Plan::Port& input : library.inputs()) names.push_back(input.name);
  const auto files = assignments(arguments.inputs, names, "--input");
  GivenShapes given(arguments.shapes, names, library.size_names());
  std::map<std::string, int64_t> sizes;
  for (const auto& [name, range] : given.sizes) {
    if (range.min != range.max)
      throw InputError("a library's ranges were fixed when it was compiled");
    sizes.emplace(name, range.min);
  }
  Names open;
  for (size_t place = 0; place < names.size(); ++place) {
    const Plan::Port& input = library.inputs()[place];
    const ExportedModel::Sample& sample = library.samples()[place];
    if (!sample.pinned || sample.seed == ExportedModel::seed_of_indices) open.push_back(input.name);
    if (!files.contains(input.name)) continue;
    job.inputs.emplace(input.name, read_input(input, files.at(input.name)));
    given.inputs[input.name] = job.inputs.at(input.name).shape();
  }
  require_given(open, job.inputs, arguments);
  const std::vector<Shape> shapes = library.input_shapes(given.inputs, sizes);
  for (size_t place = 0; place < names.size(); ++place) {
    if (job.inputs.contains(names[place])) continue;
    job.inputs.emplace(names[place], sample_values(library.inputs()[place].type,
                                                   library.samples()[place], shapes[place]));
  }
  return job;
}

void use_database_for_tile(Job& job, const JobArguments& arguments) {
  const tune::Database database(arguments.database, tune::Database::Open::Existing);
  use_database(database, job, arguments, job.parts);
  if (!has_own_schedule(job)) return;
  // It gives way to a winner, and to the default if it was measured against that.
  const auto is_own = [](const tune::Record& record) { return tune::is_users(record.form); };
  if (job.parts.tasks[0].tuned ||
      std::ranges::any_of(database.records(tune::key_of(job.tile->workload, {job.target, job.cpu})),
                          is_own))
    job.tile->trace.reset();
}

}  // namespace

Job load_job(const JobArguments& arguments, const ModelObserver& observer) {
  if (names_library(arguments)) {
    throw InputError(arguments.file +
                     " is compiled already. Only `run` and `bench` take a library");
  }
  Job job =
      extension_of(arguments.file) == ".onnx" ? onnx_job(arguments, observer) : tile_job(arguments);
  std::ranges::copy(files_named(arguments), std::back_inserter(job.files));
  job.sizes = sizes_from(job.model, job.inputs);
  for (const Expr size : sizes_of(job.model)) {
    if (!job.tile || !job.tile->sizes.contains(size.name())) continue;
    const auto [least, most] = range_of(job.model, size);
    job.sizes.emplace(size.name(), std::clamp(job.tile->sizes.at(size.name()), least, most));
  }
  job.sizes = usual_sizes(job.model, job.sizes);
  if (!job.tile) return job;
  choose_machine(job, arguments);
  if (!arguments.database.empty()) use_database_for_tile(job, arguments);
  return job;
}

Job load_runnable_job(const JobArguments& arguments) {
  return names_library(arguments) ? library_job(arguments) : with_values(load_job(arguments));
}

Arrays generated_indices(const Job& job) {
  Arrays indices;
  for (const auto& [name, tensor] : job.model.inputs) {
    if (!job.index_limits.contains(name)) continue;
    const Tensor& input = job.model.workload[tensor];
    indices.emplace(
        name, generate_indices(input.type, shape_at(input, job.sizes), job.index_limits.at(name),
                               /*wraps=*/false, seed_of({}, tensor)));
  }
  return indices;
}

Job with_values(Job job) {
  Arrays values =
      inputs_for(at_sizes(job.tile.value_or(Case{.workload = job.model.workload}), job.sizes));
  for (Tensor& tensor : job.model.workload.tensors) {
    if (tensor.role == Role::Const) tensor.values = values.at(tensor.name.str());
  }
  job.inputs.merge(generated_indices(job));
  for (const auto& [name, tensor] : job.model.inputs) {
    job.inputs.emplace(name, values.at(tensor.str()));
  }
  return job;
}

CompileOptions compile_options(const Job& job, CompileOptions::Goal goal) {
  return tilesmith::compile_options(job.target, job.cpu, goal);
}

std::vector<Module> compile_job(const Job& job, std::span<const Task> tasks,
                                const CompileOptions& options) {
  if (!has_own_schedule(job))
    return compile_tasks(tasks, options, [&](size_t task) {
      Console::status("compiling task", task, tasks.size());
    });
  auto module =
      reading(job.source, [&] { return compile(tasks[0].workload, job.tile->trace, options); });
  if (module) return {*std::move(module)};
  const auto& [refusal, step] = module.error();
  if (step) throw InputError(diagnostic(job.source, job.tile->trace->at(*step), refusal));
  throw InputError(diagnostic(job.source, {}, "refused",
                              fmt::format("{} [{}]", refusal.reason, refusal.check), refusal.hint));
}

}  // namespace tilesmith::cli
