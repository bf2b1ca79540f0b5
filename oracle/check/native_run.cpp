#include "oracle/check/native_run.h"

#include "ir/sizes.h"
#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/native/native.h"

namespace tilesmith::oracle {
namespace {

std::optional<Finding> in_native(std::optional<Finding> finding, const Kernel& kernel,
                                 Optimization level) {
  if (!finding) return std::nullopt;
  finding->oracle = "native";
  finding->optimization = level;
  finding->before = to_string(kernel);
  return finding;
}

}  // namespace

std::optional<Finding> attempt_codegen(const Kernel& kernel, Optimization level,
                                       const CheckOptions& options,
                                       const std::function<void()>& build) {
  return in_native(attempt("codegen", options, build), kernel, level);
}

std::optional<Finding> judge_native_run(const Kernel& kernel, Optimization level,
                                        const CompiledKernel& code, Sitting& sitting,
                                        ThreadPool& pool, const CheckOptions& options,
                                        Verdict& verdict) {
  const auto flush =
      sitting.style == ValueStyle::Real ? GuardedBytes::Flush::Start : GuardedBytes::Flush::End;
  std::optional<Fault> fault;
  const auto run = [&] {
    fault = sitting.answers->judge(
        run_native(code, KernelCall(kernel, sitting.sizes), sitting.inputs, pool, flush));
  };
  if (auto error = attempt(sitting.suspect, options, run)) return in_native(error, kernel, level);
  verdict.ran("native");
  if (!fault) return std::nullopt;
  const bool full = level == Optimization::Full;
  return in_native(
      Finding{.kind = fault->kind,
              .blame = std::string(sitting.suspect),
              .message = fault->message + (full ? ", at full" : ", at minimal") + " optimization"},
      kernel, level);
}

void name_sizes(Finding& finding, const SizeValues& sizes) {
  if (!sizes.empty()) finding.message.insert(0, "at " + tilesmith::to_string(sizes) + ", ");
}

}  // namespace tilesmith::oracle
