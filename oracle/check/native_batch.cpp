#include "oracle/check/native_batch.h"

namespace tilesmith::oracle {

std::optional<Finding> NativeBatch::add(const Kernel& kernel, Sittings sittings,
                                        const CheckOptions& options) {
  return attempt_codegen(kernel, options_.optimization, options, [&] {
    module_.add(kernel);
    members_.push_back({kernel, std::move(sittings)});
  });
}

void NativeBatch::build() {
  code_ = load_object(std::move(module_).generate(), options_, size());
}

Verdict NativeBatch::run(size_t place, const CheckOptions& options) {
  const auto& [kernel, sittings] = members_.at(place);
  const CompiledKernel code(kernel, code_.at(place));
  ThreadPool pool(options.threads);
  Verdict verdict;
  for (const std::unique_ptr<Sitting>& sitting : sittings) {
    verdict.finding =
        judge_native_run(kernel, options_.optimization, code, *sitting, pool, options, verdict);
    if (!verdict.finding) continue;
    name_sizes(*verdict.finding, sitting->sizes);
    break;
  }
  return verdict;
}

}  // namespace tilesmith::oracle
