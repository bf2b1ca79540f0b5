#include "export/export.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "codegen/object_file.h"
#include "driver/device_kernel.h"
#include "export/contents.h"
#include "export/header.h"
#include "export/link.h"
#include "graph/compile_tasks.h"
#include "graph/model_inputs.h"
#include "graph/passes.h"
#include "graph/planner.h"
#include "ir/sizes.h"
#include "runtime/api/exported_model.h"
#include "runtime/plan_sizes.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

/// A program that links a library has the symbol too, and one that wraps it may define it.
bool is_own_library(const fs::path& file) {
  const std::set<std::string> names = sections_and_exports(file);
  return names.contains(".weights") && names.contains("tilesmith_model");
}

bool is_own_header(const fs::path& file) {
  return opening_of(file).starts_with(
      "/* The interface of a library that `tilesmith compile` wrote.");
}

void announce(const ExportOptions& options, std::string_view stage) {
  if (options.before_stage) options.before_stage(stage);
}

void add_cpu_code(Contents& contents, const Model& model, std::span<const TaskCall> calls,
                  std::span<const Module> modules, const ExportOptions& options) {
  announce(options, "packing the weights");
  std::vector<CompiledKernel> setups;
  for (const Module& module : modules) {
    // Whatever the library is for, its weights are packed here and now.
    setups.push_back(CompiledKernel::without_body(module.kernel));
    contents.kernels.push_back({body_symbol(module.options.number), module.code});
  }
  ThreadPool pool;
  contents.manifest.plan =
      plan_for_cpu(model, calls, modules, setups, pool,
                   options.sanitize ? MemoryReuse::Never : MemoryReuse::ByLifetime);
}

void add_gpu_code(Manifest& manifest, const Model& model, std::span<const TaskCall> calls,
                  std::span<const Module> modules, const Target& target) {
  manifest.plan = plan_for_device(model, calls, modules);
  manifest.gpu = {.kind = target.kind, .code = device_code(kernels_of(modules))};
  if (target.kind != Target::Kind::Cuda) return;
  manifest.gpu->images = compile_cuda(std::exchange(manifest.gpu->code.source, {}), target).images;
  if (!architecture_of(target)) manifest.gpu->images.cubin.clear();
}

void add_samples(Manifest& manifest, const Model& model, const ExportOptions& options) {
  const SizeValues sizes = usual_sizes(model, options.sample_sizes);
  for (const Expr size : sizes_of(model)) manifest.sample_sizes.push_back(sizes.at(size.name()));
  for (const auto& [name, tensor] : model.inputs) {
    Manifest::Sample& sample = manifest.samples.emplace_back();
    sample.shape = shape_at(model.workload[tensor], sizes);
    if (options.seeds.contains(name)) sample.seed = options.seeds.at(name);
    std::optional<Array> pinned = model.workload[tensor].values;
    if (options.indices.contains(name)) {
      pinned = options.indices.at(name);
      sample.seed = ExportedModel::seed_of_indices;
    }
    if (pinned) {
      sample.pinned = manifest.plan.constants.size();
      manifest.plan.constants.push_back(*pinned);
    }
  }
}

}  // namespace

void require_exportable(const std::string& path, const ExportOptions& options) {
  if (fs::path(path).extension() != ".so") {
    throw InputError(fmt::format("a library's name ends in .so, and `{}` does not", path));
  }
  require_writable(path, is_own_library, options.inputs);
  require_writable(header_path(path), is_own_header, options.inputs);
  if (options.sanitize && options.target.is_gpu())
    throw InputError("only code for a CPU can be sanitized");
  runtime_object(options.cpu.architecture, options.sanitize);
}

std::string header_path(const std::string& library_path) {
  return fs::path(library_path).replace_extension(".h");
}

void export_library(const Model& model, std::span<const TaskCall> calls,
                    std::span<const Module> modules, const std::string& path,
                    const ExportOptions& options) {
  require_exportable(path, options);
  Contents contents = {.manifest = {.target = to_string(options.target), .cpu = options.cpu}};
  if (options.target.is_gpu()) {
    announce(options, "compiling for the GPU");
    add_gpu_code(contents.manifest, model, calls, modules, options.target);
  } else {
    add_cpu_code(contents, model, calls, modules, options);
  }
  PlanSizes(contents.manifest.plan).require_sources();
  add_samples(contents.manifest, model, options);

  const std::string name = c_name(fs::path(path).stem().string());
  // A process that has the old library loaded goes on with it.
  Writes writes;
  writes.put(header_path(path), c_header(name, contents.manifest), is_own_header);
  const ScratchFolder folder;
  announce(options, "writing the weights");
  // The packed weights are freed before the linker needs as much memory.
  const std::vector<std::string> inputs = write_contents(std::move(contents), folder);
  announce(options, "linking");
  const Link link = {.inputs = inputs,
                     .architecture = options.cpu.architecture,
                     .sanitize = options.sanitize,
                     .alias = own_entry(name)};
  writes.put_from(
      path, [&](const Sink& sink) { link_library(link, folder, sink); }, is_own_library);
  writes.make_executable(path);
  writes.commit();
}

void export_model(Model model, const std::string& path, const ExportOptions& options) {
  const Partition parts = optimize(model, {.cpu = cpu_unless_gpu(options.target, options.cpu)});
  export_library(model, parts.calls, compile_tasks(parts.tasks, options.for_driver()), path,
                 options);
}

}  // namespace tilesmith
