#include "oracle/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "arith/validate.h"
#include "ir/text/print.h"
#include "lower/open_sizes.h"
#include "oracle/check/allocations.h"
#include "oracle/check/answers.h"
#include "oracle/check/blame.h"
#include "oracle/check/expectations.h"
#include "oracle/check/large_case.h"
#include "oracle/check/native_batch.h"
#include "oracle/interpret/interpreter.h"
#include "oracle/lanes/plain.h"
#include "oracle/native/gpu_code.h"
#include "oracle/native/runner.h"
#include "oracle/semantics/edge_sizes.h"
#include "oracle/semantics/samples.h"
#include "support/choices.h"

namespace tilesmith {
namespace oracle {
namespace {

/// A schedule's guards and recomputation make the interpreter take more steps than the workload
/// has iterations. It gives up at this many for each iteration that the limit allows.
constexpr int64_t steps_per_iteration = 16;

/// Choices of open sizes, with every style and with one.
constexpr size_t most_sizes = 32;
constexpr size_t few_sizes = 6;

/// Beyond this many iterations, a batch saves a case next to nothing, and its answers are much
/// memory to keep.
constexpr int64_t most_iterations_batched = int64_t{1} << 16;

std::vector<ValueStyle> styles_to_try(const Case& tile, const CheckOptions& options) {
  std::vector<ValueStyle> styles = {seeded_style(tile)};
  if (!options.all_styles || !has_generated_inputs(tile)) return styles;
  std::ranges::remove_copy(value_styles, std::back_inserter(styles), seeded_style(tile));
  return styles;
}

bool has_long_sum(const Workload& workload) {
  return std::ranges::any_of(workload.tensors, [](const Tensor& tensor) {
    return tensor.definition && depth_of({.adds_in_blocks = true}, *tensor.definition) < INT64_MAX;
  });
}

/// What is made of a kernel once, and serves every size and every style.
struct Code {
  std::shared_ptr<GpuCode> gpu;
  bool was_simulated = gpu != nullptr;  ///< Before it joined a batch.
  std::map<Optimization, CompiledKernel> native = {};
  std::optional<ThreadPool> pool = {};
  NativeBatch::Sittings put_off = {};  ///< For the batch.
};

/// The oracles at work on one compiled case, at one value of each of its sizes.
class Examination {
 public:
  Examination(const Case& open, const SizeValues& sizes, const CheckOptions& options,
              const Compilation& compilation, Verdict& verdict, Code& code)
      : open_(open),
        sizes_(sizes),
        options_(options),
        compilation_(compilation),
        verdict_(verdict),
        code_(code) {
    verdict.iterations = std::max(verdict.iterations, iterations_);
  }

  /// Runs them on one style of inputs, with what the case pins.
  std::optional<Finding> run(ValueStyle style) { return run(tile_, style); }
  /// For a large case. Its finding is the verdict's.
  void verify() {
    if (is_large_ && options_.loop_interpreter)
      interpreted_ = verify_large_case(open_, sizes_, compilation_, options_, verdict_);
  }
  /// Goes on with other inputs for as long as an element is undecided.
  std::optional<Finding> insist();

 private:
  std::optional<Finding> run(const Case& source, ValueStyle style);
  std::optional<Finding> run_oracles(const Arrays& inputs, ValueStyle style, bool settles_doubts);
  std::optional<Finding> interpret_kernel(const Arrays& inputs, Answers& answers, ValueStyle style);
  std::optional<Finding> run_gpu_code(const Arrays& inputs, Answers& answers);
  std::optional<Finding> run_remotely(const Arrays& inputs, Answers& answers);
  Answers answers_for(const Workload& workload, const Arrays& inputs, Latitude latitude = {}) const;
  void run_plain_loops(const Arrays& inputs, Answers& answers);
  /// Without the interpreter's word that the kernel is right, any step or pass may be at fault.
  std::string_view suspect() const {
    return interpreted_ || code_.was_simulated ? "codegen" : "compiler";
  }
  std::optional<Finding> run_code(Sitting& sitting);
  /// A wrong long sum is judged again, to tell it from an inaccurate one. So that does not wait.
  bool waits_for_batch() const {
    return options_.batch != nullptr && !is_strict_ && !is_large_ &&
           iterations_ <= most_iterations_batched;
  }
  int64_t step_limit() const {
    return std::min(options_.iteration_limit, INT64_MAX / steps_per_iteration) *
           steps_per_iteration;
  }

  const Case& open_;
  const SizeValues& sizes_;
  const Case tile_ = at_sizes(open_, sizes_);
  const int64_t iterations_ = iteration_count(tile_.workload);
  const CheckOptions& options_;
  const Compilation& compilation_;
  Verdict& verdict_;
  Code& code_;
  const Kernel kernel_ = at_sizes(*compilation_.kernel, sizes_);
  /// Whether long sums are held to the accuracy of blocks.
  bool is_strict_ = (!tile_.trace || options_.is_tuned) && has_long_sum(tile_.workload);
  bool is_large_ = iterations_ > options_.iteration_limit;
  Doubts doubts_;
  bool interpreted_ = false;
  bool ran_gpu_code_ = false;
  bool too_long_to_interpret_ = false;
  std::optional<remote::KernelPackage> package_;
};

Answers Examination::answers_for(const Workload& workload, const Arrays& inputs,
                                 Latitude latitude) const {
  latitude.adds_in_blocks = is_strict_;
  return {workload, inputs, options_.iteration_limit,
          is_large_ ? tile_sizes(compilation_.schedule->program()) : std::vector<int64_t>{},
          latitude};
}

void Examination::run_plain_loops(const Arrays& inputs, Answers& answers) {
  const std::string oracle = "plain loops";
  const auto fall_back = [&](const std::string& reason) {
    verdict_.sampled = true;
    verdict_.skip(oracle, reason);
  };
  if (iterations_ / max_lanes > options_.fingerprint_limit)
    return fall_back("the case has too many iterations");
  if (options_.on_activity) options_.on_activity(oracle);
  try {
    answers.also_compare_with(plain_values(tile_.workload, inputs, options_.threads));
    verdict_.ran(oracle);
  } catch (const CannotFollow& obstacle) {
    fall_back("they cannot follow " + obstacle.what);
  } catch (const MissingDependency& error) {
    fall_back(error.what());
  }
}

std::optional<Finding> Examination::run(const Case& source, ValueStyle style) {
  if (is_large_ && options_.optimizations.empty()) return std::nullopt;
  const Arrays inputs = inputs_for(source, style);
  const bool is_generated = has_generated_inputs(source);
  std::optional<Finding> finding = run_oracles(inputs, style, !is_generated || is_balanced(style));
  if (finding && finding->kind == Finding::Kind::WrongValue && std::exchange(is_strict_, false)) {
    const std::string message = finding->message.substr(0, finding->message.find(';'));
    finding = run_oracles(inputs, style, false)
                  .value_or(Finding{.kind = Finding::Kind::Inaccurate,
                                    .blame = "schedule",
                                    .message = message + "; a long sum has lost terms",
                                    .oracle = finding->oracle,
                                    .device = finding->device,
                                    .optimization = finding->optimization});
  }
  if (finding && is_generated) finding->style = style;
  return finding;
}

std::optional<Finding> Examination::insist() {
  constexpr uint64_t rounds = 3;
  Case unpinned = {.workload = without_values(tile_.workload)};
  for (uint64_t round = 0; round < rounds; ++round) {
    unpinned.seed = tile_.seed.value_or(0) + round + 1;
    for (const ValueStyle style : {ValueStyle::Sparse, ValueStyle::Whole, ValueStyle::Real}) {
      if (doubts_.count() == 0) break;
      if (auto finding = run(unpinned, style)) return finding;
    }
  }
  const auto runs_code = [](const std::string& oracle) {
    return oracle != "reference" && oracle != "plain loops" && oracle != "NVRTC";
  };
  if (std::ranges::none_of(verdict_.oracles, runs_code)) {
    verdict_.undecided = "nothing here can run its code";
  } else if (const int64_t count = doubts_.count(); count > 0) {
    verdict_.undecided = fmt::format(
        "on every input that was tried, the reference allows too much for {} of its elements",
        count);
  }
  return std::nullopt;
}

std::optional<Finding> Examination::run_oracles(const Arrays& inputs, ValueStyle style,
                                                bool settles_doubts) {
  auto sitting = std::make_unique<Sitting>(tile_.workload, sizes_, inputs, style);
  std::optional<Answers>& answers = sitting->answers;
  std::optional<Finding> finding = attempt("reference", options_, [&] {
    answers.emplace(answers_for(sitting->workload, sitting->inputs));
  });
  if (!finding) {
    verdict_.ran("reference");
    if (is_large_) run_plain_loops(inputs, *answers);
    verdict_.compared += answers->tally();
    for (const Answers::Output& output : answers->outputs()) {
      if (!options_.insists || !settles_doubts) break;
      const bool is_too_costly = output.elements.empty() && element_count(output.tensor->shape) > 0;
      doubts_.add(output.tensor->name.str(),
                  is_too_costly ? std::vector{Clarity::Undecided} : output.clarity());
    }
    finding = interpret_kernel(inputs, *answers, style);
  }
  // Code that the interpreter has seen go astray is not let loose on real memory.
  if (finding || options_.optimizations.empty()) return finding;
  sitting->suspect = suspect();
  if (tile_.target.is_gpu()) {
    finding = run_gpu_code(inputs, *answers);
  } else if (waits_for_batch()) {
    code_.put_off.push_back(std::move(sitting));
  } else {
    finding = run_code(*sitting);
  }
  if (!finding && options_.runner) finding = run_remotely(inputs, *answers);
  return finding;
}

std::optional<Finding> Examination::interpret_kernel(const Arrays& inputs, Answers& answers,
                                                     ValueStyle style) {
  if (!options_.loop_interpreter || is_large_ || too_long_to_interpret_) return std::nullopt;
  const std::string_view oracle = tile_.target.is_gpu() ? "simulator" : "loop interpreter";
  const uint64_t order = mix(tile_.seed.value_or(0), static_cast<uint64_t>(style));
  if (options_.on_activity) options_.on_activity(oracle);
  const Judge judge = [&](const Kernel& kernel) {
    const std::optional<Execution> execution =
        interpret(at_sizes(kernel, sizes_), inputs, step_limit(), order);
    return execution ? answers.judge(*execution) : std::nullopt;
  };

  const std::optional<Execution> last = interpret(kernel_, inputs, step_limit(), order);
  too_long_to_interpret_ = !last;
  if (!last) return std::nullopt;
  verdict_.ran(oracle);
  const bool first = !std::exchange(interpreted_, true);

  // In a flat buffer, an index beyond one dimension lands in the next, so the scheduled program is
  // run as well. Where it goes hardly depends on the inputs, so once will do.
  const std::optional<Fault> fault = answers.judge(*last);
  // Until they are fitted, its loops run to their capacities.
  const std::optional<Fault> early =
      first && !fault && iteration_count(open_.workload) <= options_.iteration_limit
          ? judge(compilation_.passes.front().kernel)
          : std::nullopt;
  // There a sum across threads is still one chain, and so need not be as accurate.
  const bool is_excused =
      early && early->kind == Finding::Kind::WrongValue && is_strict_ && tile_.target.is_gpu();
  if (fault || (early && !is_excused)) {
    if (!options_.blames) return Finding{.blame = "compiler"};
    std::optional<Finding> finding;
    const auto error =
        attempt("replay", options_, [&] { finding = first_culprit(open_, compilation_, judge); });
    const bool is_between_threads =
        fault && tile_.target.is_gpu() &&
        (fault->kind == Finding::Kind::Race || fault->kind == Finding::Kind::Divergence);
    if (finding && is_between_threads && !options_.optimizations.empty() &&
        operations_in(kernel_) <= options_.oclgrind_limit)
      finding->message += second_opinion(kernel_, inputs, fault->kind, *options_.testbed);
    if (finding) finding->oracle = oracle;
    return error ? error : finding;
  }
  if (first && sizes_.empty())
    verdict_.loose_bounds = loose_bounds(compilation_, last->usage, inputs, step_limit());
  return std::nullopt;
}

std::optional<Finding> Examination::run_code(Sitting& sitting) {
  const Kernel& kernel = *compilation_.kernel;
  const std::span<const Optimization> levels = options_.optimizations;
  if (!code_.pool) code_.pool.emplace(options_.threads);

  // A large workload could take hours on code that is barely optimized.
  for (const Optimization level : is_large_ ? levels.last(1) : levels) {
    if (!code_.native.contains(level)) {
      const auto build = [&] {
        code_.native.try_emplace(level, kernel,
                                 CodeOptions{.optimization = level, .cpu = options_.cpu});
      };
      if (auto error = attempt_codegen(kernel, level, options_, build)) return error;
    }
    if (auto finding = judge_native_run(kernel, level, code_.native.at(level), sitting, *code_.pool,
                                        options_, verdict_))
      return finding;
  }
  return std::nullopt;
}

std::optional<Finding> Examination::run_gpu_code(const Arrays& inputs, Answers& answers) {
  const Kernel& kernel = *compilation_.kernel;
  const auto print = [&] { code_.gpu = std::make_shared<GpuCode>(std::vector{&kernel}, options_); };
  if (auto error = code_.gpu ? std::nullopt : attempt("codegen", options_, print)) return error;
  if (auto error = code_.gpu->compile(options_, verdict_)) return error;

  const auto judge = [&](const Execution& execution, const DeviceInfo& device) {
    std::optional<Fault> fault = answers.judge(execution);
    if (!fault || kernel.target.kind != Target::Kind::OpenCl) return fault;
    return answers_for(tile_.workload, inputs,
                       opencl_latitude(device.rounds_division, device.keeps_subnormals))
        .judge(execution);
  };
  // Where a kernel goes hardly depends on the inputs, so one slow simulation of a long one will do.
  const double limit = options_.oclgrind_limit / (std::exchange(ran_gpu_code_, true) ? 256 : 1);
  return code_.gpu->run(kernel, sizes_, inputs, judge, operations_in(kernel_) <= limit, suspect(),
                        options_, verdict_);
}

std::optional<Finding> Examination::run_remotely(const Arrays& inputs, Answers& answers) {
  const Kernel& kernel = *compilation_.kernel;
  std::optional<Fault> fault;
  const auto run = [&] {
    const remote::MachineInfo machine = options_.runner->machine(kernel.target);
    if (!package_) {
      const CodeOptions code = {.cpu = machine.cpu};
      package_ = remote::package_kernel(
          {*compilation_.schedule, kernel, machine.device ? "" : generate_code(kernel, code), code},
          sizes_);
    }
    const Execution execution = options_.runner->run(
        kernel.target, [&](remote::Worker& worker) { package_->load(worker, inputs); });
    const Latitude latitude = latitude_of(kernel.target, machine);
    fault = latitude == Latitude{} ? answers.judge(execution)
                                   : answers_for(tile_.workload, inputs, latitude).judge(execution);
  };
  if (auto error = attempt(suspect(), options_, run)) return error;
  verdict_.ran("runner");
  if (!fault) return std::nullopt;
  return Finding{.kind = fault->kind,
                 .blame = std::string(suspect()),
                 .message = fault->message + ", on the runner",
                 .oracle = "runner",
                 .device = "runner"};
}

Verdict examine(const Case& tile, const CheckOptions& options, const Compilation& compilation,
                std::span<const ValueStyle> styles, std::shared_ptr<GpuCode> gpu_code = {}) {
  Verdict verdict{.refusal = compilation.refusal,
                  .refused_step = compilation.refused_step,
                  .finding = compilation.error};
  if (!compilation.kernel) {
    verdict.iterations = iteration_count(tile.workload);
    return verdict;
  }
  Code code = {std::move(gpu_code)};
  const Sizes open = sizes_of(tile.workload);
  for (const SizeValues& sizes : edge_sizes(
           tile.workload, open,
           open.empty() ? std::vector<int64_t>() : tile_sizes(compilation.schedule->program()),
           {.first = tile.sizes,
            .most_choices = options.all_styles ? most_sizes : few_sizes,
            .most_iterations = static_cast<double>(options.iteration_limit),
            .seed = tile.seed.value_or(0)})) {
    Examination examination(tile, sizes, options, compilation, verdict, code);
    examination.verify();
    // Sizes decide where a kernel goes, and styles what it computes there. So few pairs are needed.
    for (const ValueStyle style : verdict.sizes.size() < 2 ? styles : styles.first(1)) {
      if (!verdict.finding) verdict.finding = examination.run(style);
    }
    if (!verdict.finding && options.insists) verdict.finding = examination.insist();
    if (sizes.empty()) break;
    verdict.sizes.push_back(tilesmith::to_string(sizes));
    if (!verdict.finding) continue;
    name_sizes(*verdict.finding, sizes);
    break;
  }
  if (verdict.finding || code.put_off.empty()) return verdict;
  // Some sizes may have run at once, but the batch has the last word.
  std::erase(verdict.oracles, "native");
  verdict.finding = options.batch->add(*compilation.kernel, std::move(code.put_off), options);
  return verdict;
}

CheckOptions with_testbed(CheckOptions options) {
  if (!options.testbed) options.testbed = std::make_shared<Testbed>();
  return options;
}

/// Moves the blame from a step or a pass to a rule that fired there, if the fault is the rule's.
void blame_rule(const Case& tile, CheckOptions options, Finding& finding) {
  if (finding.blame == "codegen" || finding.blame == "compiler" ||
      finding.kind == Finding::Kind::Inaccurate) {
    return;
  }
  options.insists = false;
  options.optimizations.clear();
  options.blames = false;
  const std::array styles = {finding.style.value_or(seeded_style(tile))};
  const auto rule = guilty_rule(tile, options, [&](const CheckOptions& changed) {
    return examine(tile, changed, compile_case(tile, changed), styles).finding.has_value();
  });
  if (!rule) return;
  finding.message += "; the program is first wrong after " + finding.blame +
                     ", and is right without the rule " + *rule;
  finding.blame = *rule;
}

}  // namespace
}  // namespace oracle

Verdict check(const Case& tile, const CheckOptions& given) {
  const CheckOptions options = oracle::with_testbed(given);
  const auto error = oracle::attempt("validate", options, [&] {
    validate(tile.workload);
    if (tile.trace) check_trace(tile.workload, *tile.trace);
  });
  if (error) return {.finding = error};

  const oracle::Compilation compilation = oracle::compile_case(tile, options);
  Verdict verdict =
      oracle::examine(tile, options, compilation, oracle::styles_to_try(tile, options));
  if (verdict.finding) {
    oracle::blame_rule(tile, options, *verdict.finding);
  } else {
    verdict.finding = oracle::unmet_expectation(tile, compilation);
  }
  return verdict;
}

std::vector<Verdict> check_together(std::span<const Case> tiles, const CheckOptions& given,
                                    const std::function<void(size_t)>& on_case) {
  const CheckOptions options = oracle::with_testbed(given);
  std::vector<oracle::Compilation> compilations;
  compilations.reserve(tiles.size());
  std::vector<const Kernel*> kernels;
  for (const Case& tile : tiles) {
    const auto& kernel = compilations.emplace_back(oracle::compile_case(tile, options)).kernel;
    if (kernel) kernels.push_back(&*kernel);
  }
  const auto code = kernels.empty() ? nullptr : std::make_shared<oracle::GpuCode>(kernels, options);

  std::vector<Verdict> verdicts;
  for (size_t i = 0; i < tiles.size() && !options.testbed->is_damaged; ++i) {
    on_case(i);
    verdicts.push_back(oracle::examine(tiles[i], options, compilations[i],
                                       oracle::styles_to_try(tiles[i], options), code));
  }
  return verdicts;
}

}  // namespace tilesmith
