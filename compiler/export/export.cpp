#include "export/export.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "driver/device_kernel.h"
#include "export/contents.h"
#include "export/header.h"
#include "export/link.h"
#include "graph/passes.h"
#include "graph/planner.h"
#include "runtime/gpu/nvrtc.h"
#include "support/files.h"
#include "support/scratch_folder.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

/// A file beside `path`, which is removed unless it has taken that name. A process that has the
/// old library loaded goes on with it.
class Replacement {
 public:
  explicit Replacement(const std::string& path)
      : path_(path),
        draft_(fs::absolute(path).replace_filename(
            fmt::format(".tilesmith-{}{}", gettid(), fs::path(path).extension().string()))) {}
  ~Replacement() { std::remove(draft_.c_str()); }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const std::string& draft() const { return draft_; }

  void commit() const {
    std::error_code error;
    fs::rename(draft_, path_, error);
    if (error) throw InputError(fmt::format("cannot write {}: {}", path_, error.message()));
  }

 private:
  std::string path_;
  std::string draft_;
};

void require_writable(const std::string& path) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot write {}: {}", path, cause));
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) refuse("it is a folder");
  if (fs::is_other(status)) refuse("it is not a plain file");
  if (!fs::status_known(status)) refuse(error.message());
  fs::path folder = fs::absolute(path).parent_path();
  while (!fs::exists(folder, error)) folder = folder.parent_path();
  if (access((folder / "").c_str(), W_OK) != 0) refuse(std::generic_category().message(errno));
}

void announce(const ExportOptions& options, std::string_view stage) {
  if (options.before_stage) options.before_stage(stage);
}

void add_cpu_code(Contents& contents, const Model& model, std::span<const TaskCall> calls,
                  std::span<const Kernel> kernels, const ExportOptions& options) {
  std::vector<CompiledKernel> setups;
  for (Kernel kernel : kernels) {
    if (options.before_task) options.before_task(setups.size());
    // Whatever the library is for, its weights are packed here and now.
    setups.push_back(CompiledKernel::without_body(kernel));
    kernel.setup.clear();
    const CodeOptions code = {
        .cpu = options.cpu,
        .sanitize = options.sanitize,
        .setup_symbol = fmt::format("tilesmith_setup_{}", contents.kernels.size()),
        .body_symbol = fmt::format("tilesmith_task_{}", contents.kernels.size())};
    contents.kernels.push_back({code.body_symbol, generate_code(kernel, code, CodeForm::Object)});
  }
  announce(options, "packing the weights");
  ThreadPool pool;
  contents.manifest.plan = plan_for_cpu(
      model, calls, setups, pool, options.sanitize ? MemoryReuse::Never : MemoryReuse::ByLifetime);
}

void add_gpu_code(Manifest& manifest, const Model& model, std::span<const TaskCall> calls,
                  std::span<const Kernel> kernels, const Target& target) {
  manifest.plan = plan_for_device(model, calls, kernels);
  manifest.gpu = {.kind = target.kind, .code = device_code(kernels)};
  if (target.kind != Target::Kind::Cuda) return;
  const Nvrtc nvrtc;
  const std::string source = std::exchange(manifest.gpu->code.source, {});
  const std::optional<int> named = architecture_of(target);
  const int architecture = named.value_or(nvrtc.oldest_architecture());
  manifest.gpu->images = {.architecture = architecture,
                          .cubin = named ? nvrtc.compile(source, architecture) : "",
                          .ptx = nvrtc.compile_to_ptx(source, architecture)};
}

void add_samples(Manifest& manifest, const Model& model, const ExportOptions& options) {
  for (const auto& [name, tensor] : model.inputs) {
    Manifest::Sample& sample = manifest.samples.emplace_back();
    if (options.seeds.contains(name)) sample.seed = options.seeds.at(name);
    if (const std::optional<Array>& pinned = model.workload[tensor].values) {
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
  for (const std::string& file : {path, header_path(path)}) require_writable(file);
  if (options.sanitize && options.target.is_gpu())
    throw InputError("only code for a CPU can be sanitized");
  runtime_object(options.cpu.architecture, options.sanitize);
}

std::string header_path(const std::string& library_path) {
  return fs::path(library_path).replace_extension(".h");
}

void export_library(const Model& model, std::span<const TaskCall> calls,
                    std::span<const Kernel> kernels, const std::string& path,
                    const ExportOptions& options) {
  require_exportable(path, options);
  Contents contents = {.manifest = {.target = to_string(options.target), .cpu = options.cpu}};
  if (options.target.is_gpu()) {
    announce(options, "compiling for the GPU");
    add_gpu_code(contents.manifest, model, calls, kernels, options.target);
  } else {
    add_cpu_code(contents, model, calls, kernels, options);
  }
  add_samples(contents.manifest, model, options);

  const std::string name = c_name(fs::path(path).stem().string());
  const Replacement header(header_path(path));
  const Replacement library(path);
  write_file(header.draft(), c_header(name, contents.manifest));
  const ScratchFolder folder;
  announce(options, "writing the weights");
  // The packed weights are freed before the linker needs as much memory.
  const std::vector<std::string> inputs = write_contents(std::move(contents), folder);
  announce(options, "linking");
  link_library({.inputs = inputs,
                .architecture = options.cpu.architecture,
                .sanitize = options.sanitize,
                .alias = own_entry(name)},
               folder, library.draft());
  library.commit();
  header.commit();
}

void export_model(Model model, const std::string& path, const ExportOptions& options) {
  const Partition parts = optimize(model);
  std::vector<Kernel> kernels;
  kernels.reserve(parts.tasks.size());
  for (const Task& task : parts.tasks)
    kernels.push_back(default_kernel(task.workload, options.target, options.cpu));
  export_library(model, parts.calls, kernels, path, options);
}

}  // namespace tilesmith
