#include "lower/lower.h"

#include "ir/verify.h"
#include "lower/passes.h"

namespace tilesmith {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Kernel&, const Analyzer&);
};

constexpr auto pipeline = std::to_array<Pass>({
    {"compact", passes::compact},
    {"simplify", passes::simplify},
    {"hoist-guards", passes::hoist_guards},
    {"peel", passes::peel},
    {"assign-lanes", passes::assign_lanes},
    {"flatten", passes::flatten},
    {"unroll", passes::unroll},
    {"simplify-addresses", passes::simplify},
    {"hoist-indices", passes::hoist_indices},
    {"lower-divisions", passes::lower_divisions},
    {"narrow", passes::narrow},
    {"plan-storage", passes::plan_storage},
});

}  // namespace

Refusable<Kernel> lower(const Program& program, const LowerOptions& options) {
  Kernel kernel = expand(program, options.arith);
  const auto finish = [&](std::string_view pass) {
    if (options.after_pass) options.after_pass(pass, kernel);
    if (options.verify) verify(kernel, pass);
  };
  finish("expand");
  const Analyzer analyzer(options.arith);
  for (const Pass& pass : pipeline) {
    pass.run(kernel, analyzer);
    finish(pass.name);
  }
  return kernel;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names = {"expand"};
  for (const Pass& pass : pipeline) names.push_back(pass.name);
  return names;
}

}  // namespace tilesmith
