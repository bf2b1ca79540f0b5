#include "oracle/check_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "driver/device_kernel.h"
#include "export/export.h"
#include "export/fresh_process.h"
#include "graph/executable.h"
#include "graph/fold.h"
#include "oracle/answers.h"
#include "oracle/compilation.h"
#include "oracle/gpu/gpu_code.h"
#include "oracle/stored_outputs.h"
#include "support/process.h"

namespace tilesmith {
namespace oracle {
namespace {

namespace fs = std::filesystem;

/// The reference runs once on a model, and alone, so it can take on more than for a `.tile` file.
constexpr int64_t model_allowance = 8;

std::vector<fs::path> data_sets(const fs::path& model) {
  const fs::path folder = model.has_parent_path() ? model.parent_path() : ".";
  std::vector<fs::path> sets;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().filename().string().starts_with("test_data_set_"))
      sets.push_back(entry.path());
  }
  std::ranges::sort(sets);
  return sets;
}

/// File K is the model's Kth of `names`, unless its own name is one of `known`.
Arrays read_tensors(const fs::path& set, std::string_view kind, std::span<const std::string> names,
                    std::span<const std::string> known) {
  Arrays tensors;
  for (size_t k = 0;; ++k) {
    const fs::path file = set / fmt::format("{}_{}.pb", kind, k);
    if (!fs::exists(file)) break;
    OnnxTensor tensor = read_onnx_tensor(file);
    if (std::ranges::count(known, tensor.name) == 0) {
      if (k >= names.size()) {
        throw InputError(
            fmt::format("{}: the model has only {} {}s", file.string(), names.size(), kind));
      }
      tensor.name = names[k];
    }
    tensors.emplace(tensor.name, std::move(tensor.values));
  }
  for (const std::string& name : names) {
    if (tensors.contains(name)) continue;
    throw InputError(
        fmt::format("{}: no file holds the {} \"{}\"", set.string(), kind, printable(name)));
  }
  return tensors;
}

Arrays read_inputs(const fs::path& set, const OnnxModel& onnx) {
  std::vector<std::string> needed;
  std::vector<std::string> all;
  for (const OnnxInput& input : onnx.inputs) {
    all.push_back(input.name);
    if (!onnx.initializers.contains(input.name)) needed.push_back(input.name);
  }
  return read_tensors(set, "input", needed, all);
}

/// The consts and the inputs, by the workload's names for them.
Arrays given_values(const Model& model, const Arrays& inputs) {
  Arrays values;
  for (const Port& port : model.inputs) values.emplace(port.tensor.str(), inputs.at(port.name));
  for (const Tensor& tensor : model.workload.tensors) {
    if (tensor.values) values.emplace(tensor.name.str(), *tensor.values);
  }
  return values;
}

/// If one task goes wrong alone, the oracles can name a step or a pass. If none does, what is left
/// is `otherwise`.
Finding blame_task(const Model& model, const CheckOptions& options, const Fault& fault,
                   std::string_view otherwise) {
  Finding finding{.kind = fault.kind, .blame = std::string(otherwise), .message = fault.message};
  for (const Task& task : partition(fold_constants(model.workload)).tasks) {
    if (const auto own =
            check({.target = options.schedule.target, .workload = task.workload}, options)
                .finding) {
      finding.blame = own->blame;
      finding.message += fmt::format("; in the task {}, {}", task.name, own->message);
      break;
    }
  }
  return finding;
}

/// What one oracle made of a model.
struct Run {
  std::string oracle;
  Arrays outputs;
  Latitude latitude;
};

std::vector<Run> run_on_gpus(Model model, const Arrays& inputs, const CheckOptions& options,
                             Verdict& verdict) {
  const Target target = resolved(options.schedule.target);
  Partition parts;
  std::vector<Kernel> kernels;
  std::optional<GpuCode> code;
  verdict.finding = attempt("graph", options, [&] {
    model.workload = fold_constants(std::move(model.workload));
    parts = partition(model.workload);
    for (const Task& task : parts.tasks) kernels.push_back(default_kernel(task.workload, target));
    std::vector<const Kernel*> all(kernels.size());
    std::ranges::transform(kernels, all.begin(), [](const Kernel& kernel) { return &kernel; });
    if (!all.empty()) code.emplace(all, *options.testbed);
  });
  if (code) verdict.finding = code->compile(options, verdict);

  std::vector<Run> runs;
  for (const auto& [name, device, missing, is_simulator] : options.testbed->stations(target.kind)) {
    if (verdict.finding || is_simulator) continue;
    if (!device) {
      verdict.skip(name, missing);
      continue;
    }
    verdict.finding = attempt_oracle(name, "graph", options, verdict, [&] {
      const DeviceInfo& info = device->info();
      runs.push_back({name, Executable(model, parts.calls, kernels, *device).run(inputs),
                      target.kind == Target::Kind::OpenCl
                          ? opencl_latitude(info.rounds_division, info.keeps_subnormals)
                          : Latitude{}});
    });
  }
  if (runs.empty() && !verdict.finding)
    throw MissingDependency("nothing here can run the model: " + verdict.skipped.back().reason);
  return runs;
}

std::vector<Run> run_on_cpu(const Model& model, const Arrays& inputs, const CheckOptions& options,
                            Verdict& verdict) {
  Run run{.oracle = "native"};
  ThreadPool pool(options.threads);
  verdict.finding =
      attempt("graph", options, [&] { run.outputs = run_model(model, inputs, pool); });
  return {run};
}

void judge_run(const Model& model, const Arrays& inputs, const Arrays& stored, const Run& run,
               const CheckOptions& options, Verdict& verdict) {
  const Arrays& outputs = run.outputs;
  verdict.iterations = iteration_count(model.workload);

  const Arrays values = given_values(model, inputs);
  std::optional<Answers> answers;
  if (verdict.iterations / model_allowance <= options.iteration_limit) {
    verdict.finding = attempt("reference", options, [&] {
      answers.emplace(model.workload, values, INT64_MAX, Shape(), run.latitude);
    });
    if (verdict.finding) return;
    verdict.ran("reference");
    verdict.compared += answers->tally();
  }
  verdict.ran(run.oracle);
  if (answers) {
    Execution execution;
    for (const Port& port : model.outputs) {
      execution.outputs.emplace(port.tensor.str(), outputs.at(port.name));
    }
    if (const auto fault = answers->judge(execution)) {
      verdict.finding = blame_task(model, options, *fault, "graph");
      return;
    }
  }

  verdict.ran("stored outputs");
  for (const Port& port : model.outputs) {
    const Array& actual = outputs.at(port.name);
    Bound bound;
    if (answers) {
      bound = [&](int64_t offset) { return answers->at(port.tensor, offset); };
    } else {
      (is_float(actual.type()) ? verdict.compared.floats : verdict.compared.integers) +=
          actual.size();
    }
    const auto fault =
        compare_with_stored(printable(port.name), actual, stored.at(port.name), bound);
    if (!fault) continue;
    // Code that agrees with the reference computes what was imported, so that is what differs.
    verdict.finding =
        answers ? Finding{.kind = fault->kind, .blame = "import", .message = fault->message}
                : blame_task(model, options, *fault, "graph");
    return;
  }
}

/// The same model has passed in this process, so whatever goes wrong is the export's fault.
void check_export(const Model& model, const Arrays& inputs, const Arrays& stored,
                  const CheckOptions& options, Verdict& verdict) {
  const Target target = resolved(options.schedule.target);
  // The library picks its own device, so this allows what any may do.
  const Latitude latitude =
      target.kind == Target::Kind::OpenCl ? opencl_latitude(false, false) : Latitude{};
  std::optional<std::expected<Arrays, std::string>> outputs;
  verdict.finding = attempt_oracle("export", "export", options, verdict, [&] {
    const ScratchFolder folder;
    export_model(model, folder / "model.so", {.target = target});
    outputs = run_in_fresh_process(folder / "model.so", inputs, options.threads);
  });
  if (!outputs) return;
  if (*outputs) {
    judge_run(model, inputs, stored, {"export", **outputs, latitude}, options, verdict);
  } else {
    verdict.finding = {.kind = Finding::Kind::Crash, .message = outputs->error()};
  }
  if (verdict.finding) verdict.finding->blame = "export";
}

void check_data_set(const OnnxModel& onnx, const fs::path& set, const CheckOptions& options,
                    Verdict& verdict) {
  const Arrays inputs = read_inputs(set, onnx);
  const Arrays stored = read_tensors(set, "output", onnx.outputs, onnx.outputs);
  Model model;
  verdict.finding =
      attempt("import", options, [&] { model = import_model(onnx, {.inputs = inputs}); });
  if (verdict.finding) return;
  const std::vector<Run> runs = options.schedule.target.is_gpu()
                                    ? run_on_gpus(model, inputs, options, verdict)
                                    : run_on_cpu(model, inputs, options, verdict);
  for (const Run& run : runs) {
    if (!verdict.finding) judge_run(model, inputs, stored, run, options, verdict);
  }
  if (options.export_models && !verdict.finding)
    check_export(model, inputs, stored, options, verdict);
}

}  // namespace
}  // namespace oracle

Verdict check_model(const std::string& model_path, CheckOptions options) {
  if (!options.testbed) options.testbed = std::make_shared<oracle::Testbed>(HostBuild::Fast);
  const OnnxModel onnx = read_onnx(model_path);
  const std::vector<std::filesystem::path> sets = oracle::data_sets(model_path);
  if (sets.empty()) {
    import_model(onnx);  // What is wrong with the model itself is the more useful news.
    throw InputError(model_path +
                     ": there is no folder test_data_set_N beside it to check it with");
  }
  Verdict verdict;
  for (const std::filesystem::path& set : sets) {
    oracle::check_data_set(onnx, set, options, verdict);
    if (!verdict.finding) continue;
    verdict.finding->message.insert(0, set.filename().string() + ": ");
    break;
  }
  return verdict;
}

}  // namespace tilesmith
