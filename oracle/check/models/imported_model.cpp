#include "oracle/check/models/imported_model.h"

#include <fmt/core.h>

#include <algorithm>

#include "export/export.h"
#include "export/fresh_process.h"
#include "graph/compile_tasks.h"
#include "graph/executable.h"
#include "graph/model_inputs.h"
#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/equivalence/equivalence.h"
#include "oracle/native/gpu_code.h"
#include "oracle/native/runner.h"
#include "remote/package.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::oracle {
namespace {

/// What one oracle made of a model.
struct Run {
  std::string oracle;
  std::vector<ModelResult> outputs;  ///< For each data set.
  Latitude latitude;
};

ModelResult result_of(const std::function<Arrays()>& run) try {
  return run();
} catch (const InputError& error) {
  return std::unexpected(error.what());
}

/// Takes an imported model through the graph passes and the oracles, until one has a finding.
class ModelCheck {
 public:
  ModelCheck(const Model& imported, std::span<const DataSet> sets, const CheckOptions& options,
             const GraphOptions& passes, Verdict& verdict)
      : model_(imported), reference_(imported), sets_(sets), options_(options), verdict_(verdict) {
    apply(passes);
    if (!verdict_.finding) check_rewritten_tasks();
    if (verdict_.finding) return;
    judge_.emplace(imported, reference_, is_rewritten(), options, verdict);
    for (const Run& run : options.schedule.target.is_gpu() ? run_on_gpus() : run_on_cpu())
      judge(run);
    if (options.runner && !verdict_.finding) check_on_runner();
    if (options.export_models && !verdict_.finding) check_export();
    if (options.insists && verdict_.undecided.empty()) verdict_.undecided = judge_->doubts();
  }

  const Workload& workload() const { return model_.workload; }
  const std::vector<Task>& tasks() const { return parts_.tasks; }

 private:
  SizeValues first_sizes() const {
    return usual_sizes(model_, sizes_from(model_, sets_[0].inputs));
  }

  void apply(const GraphOptions& passes) {
    std::string running(untraced);
    std::optional<Finding> wrong;
    Workload before;
    GraphOptions watched = passes;
    watched.cpu = cpu_unless_gpu(options_.schedule.target, options_.cpu);
    watched.before_pass = [&](const GraphPass& pass) {
      running = pass.name;
      if (options_.on_activity) options_.on_activity(running);
      if (pass.changes_rounding) before = model_.workload;
    };
    watched.after_pass = [&](const GraphPass& pass, Workload& after) {
      if (passes.after_pass) passes.after_pass(pass, after);
      if (pass.changes_rounding) {
        // The pass is checked here, and from now on the values are held to what it has made.
        const Equivalence same = verify_form(before, after, Equivalence::Verdict::OverReals,
                                             {.threads = options_.threads, .sizes = first_sizes()});
        if (!same.is_followed) {
          verdict_.skip("fingerprints", same.message);
        } else if (!same.holds()) {
          wrong = {.blame = running,
                   .message = "over the reals, " + same.message,
                   .oracle = "fingerprints",
                   .before = to_string(without_values(before)),
                   .after = to_string(without_values(after))};
        }
        reference_.workload = after;
      }
      running = untraced;
      if (options_.on_activity) options_.on_activity(running);
    };
    verdict_.finding = attempt(running, options_, [&] { parts_ = optimize(model_, watched); });
    if (verdict_.finding) verdict_.finding->blame = running;
    if (wrong) verdict_.finding = wrong;
  }

  /// The model's reference does not round as they do, so each is held to its own.
  void check_rewritten_tasks() {
    for (const Task& task : tasks()) {
      if (!task.is_rewritten || verdict_.finding) continue;
      // Fingerprints cover a large one on all inputs, and the reference is slow on a form.
      CheckOptions options = options_;
      options.all_styles &= iteration_count(task.workload) <= options.iteration_limit;
      verdict_.finding = finding_in(task, options);
    }
    if (is_rewritten()) verdict_.skip("reference", "it ran only on the tasks in Winograd form");
  }

  bool is_rewritten() const { return std::ranges::any_of(tasks(), &Task::is_rewritten); }

  template <class Runnable>
  std::vector<ModelResult> outputs_of(Runnable executable) const {
    std::vector<ModelResult> results;
    results.reserve(sets_.size());
    for (const DataSet& set : sets_)
      results.push_back(result_of([&] { return cloned(executable.run(set.inputs)); }));
    return results;
  }

  std::vector<Run> run_on_cpu() {
    Run run{.oracle = "native"};
    verdict_.finding = attempt(untraced, options_, [&] {
      const std::vector<Module> code = modules_for({}, options_.cpu);
      ThreadPool pool(options_.threads);
      run.outputs = outputs_of(Executable(model_, parts_.calls, code, pool));
    });
    return {run};
  }

  std::vector<Module> modules_for(const Target& target, const Cpu& cpu = native_cpu()) const {
    CompileOptions compiling = compile_options(target, cpu);
    if (!options_.optimizations.empty())
      compiling.code.optimization = options_.optimizations.back();
    return compile_tasks(tasks(), compiling);
  }

  std::vector<Run> run_on_gpus() {
    const Target target = platform_of(options_.schedule.target, options_).target;
    std::vector<Module> modules;
    std::optional<GpuCode> code;
    verdict_.finding = attempt(untraced, options_, [&] {
      modules = modules_for(target);
      std::vector<const Kernel*> all(modules.size());
      std::ranges::transform(modules, all.begin(),
                             [](const Module& module) { return &module.kernel; });
      if (!all.empty()) code.emplace(all, options_);
    });
    if (code) verdict_.finding = code->compile(options_, verdict_);

    std::vector<Run> runs;
    for (const auto& [name, device, missing, is_simulator] :
         options_.testbed->stations(target.kind)) {
      if (verdict_.finding || is_simulator) continue;
      if (!device) {
        verdict_.skip(name, missing);
        continue;
      }
      verdict_.finding = attempt_oracle(name, untraced, options_, verdict_, [&] {
        const DeviceInfo& info = device->info();
        runs.push_back({name, outputs_of(Executable(model_, parts_.calls, modules, *device)),
                        target.kind == Target::Kind::OpenCl
                            ? opencl_latitude(info.rounds_division, info.keeps_subnormals)
                            : Latitude{}});
      });
    }
    if (runs.empty() && !verdict_.finding && !options_.runner)
      throw MissingDependency("nothing here can run the model: " + verdict_.skipped.back().reason);
    return runs;
  }

  void check_on_runner() {
    if (!remote::can_load(model_))
      return verdict_.skip("runner", "the shapes of the outputs depend on data");
    const auto [target, cpu, sizes] = platform_of(options_.schedule.target, options_);
    Run run = {.oracle = "runner",
               .latitude = latitude_of(target, options_.runner->machine(target))};
    std::optional<Fault> fault;
    verdict_.finding = attempt(untraced, options_, [&] {
      const std::vector<Module> modules = modules_for(target, cpu);
      for (size_t set = 0; set < sets_.size() && !fault; ++set) {
        run.outputs.push_back(result_of([&] {
          const Execution execution = options_.runner->run(target, [&](remote::Worker& worker) {
            remote::load_model(worker, model_, parts_.calls, modules, sets_[set].inputs);
          });
          fault = execution.fault;
          return execution.outputs;
        }));
      }
    });
    if (fault)
      verdict_.finding = {
          .kind = fault->kind, .blame = std::string(untraced), .message = fault->message};
    judge(run);
  }

  /// The same model has passed in this process, so whatever goes wrong is the export's fault.
  void check_export() {
    const Target target = platform_of(options_.schedule.target, options_).target;
    // The library picks its own device, so this allows what any may do.
    Run run = {.oracle = "export",
               .latitude = target.kind == Target::Kind::OpenCl ? opencl_latitude(false, false)
                                                               : Latitude{}};
    std::optional<Finding> crash;
    verdict_.finding = attempt_oracle("export", "export", options_, verdict_, [&] {
      const ScratchFolder folder;
      const ExportOptions exporting = {.target = target, .cpu = options_.cpu};
      export_library(model_, parts_.calls, compile_tasks(tasks(), exporting.for_driver()),
                     folder / "model.so", exporting);
      for (const DataSet& set : sets_) {
        run.outputs.push_back(result_of([&] {
          const auto outputs =
              run_in_fresh_process(folder / "model.so", set.inputs, options_.threads);
          if (!outputs) crash = {.kind = Finding::Kind::Crash, .message = outputs.error()};
          return outputs.value_or(Arrays());
        }));
        if (crash) return;
      }
    });
    if (crash) verdict_.finding = crash;
    if (run.outputs.size() == sets_.size()) judge(run);
    if (verdict_.finding) verdict_.finding->blame = "export";
  }

  void judge(const Run& run) {
    for (size_t set = 0; set < sets_.size() && !verdict_.finding; ++set) {
      judge_->judge(sets_[set], run.oracle, run.outputs[set], run.latitude);
      if (!verdict_.finding) continue;
      verdict_.finding->message.insert(0, sets_[set].name + ": ");
      verdict_.finding->oracle = run.oracle;
      if (run.oracle != "native") verdict_.finding->device = run.oracle;
    }
  }

  Model model_;
  Partition parts_;
  Model reference_;  ///< Neither folded nor fused.
  std::span<const DataSet> sets_;
  const CheckOptions& options_;
  Verdict& verdict_;
  std::optional<ModelJudge> judge_;
};

}  // namespace

std::optional<Finding> finding_in(const Task& task, CheckOptions options) {
  options.is_tuned = true;
  options.insists = false;
  auto finding =
      check({.target = options.schedule.target, .workload = task.workload, .trace = task.tuned},
            options)
          .finding;
  if (!finding) return std::nullopt;
  finding->message = fmt::format("in the task {}, {}", task.name, finding->message);
  finding->step.reset();
  finding->style.reset();
  finding->position = {};
  return finding;
}

CompiledModel check_imported(const Model& model, std::span<const DataSet> sets,
                             const CheckOptions& options, const GraphOptions& passes,
                             Verdict& verdict) {
  const ModelCheck checked(model, sets, options, passes, verdict);
  return {checked.workload(), checked.tasks()};
}

}  // namespace tilesmith::oracle
