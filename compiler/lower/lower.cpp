#include "lower/lower.h"

#include "ir/verify.h"
#include "lower/gpu/legality.h"
#include "lower/gpu/limits.h"
#include "lower/gpu/map_threads.h"
#include "lower/open_sizes.h"
#include "lower/passes.h"

namespace tilesmith {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Kernel&, const Analyzer&);
  /// Refuses what the target cannot run, as soon as the pass has made that plain.
  Refusable<void> (*check)(Kernel&) = nullptr;
};

constexpr auto cpu_pipeline = std::to_array<Pass>({
    {"lower-instructions", passes::lower_instructions},
    {"compact", passes::compact},
    {"simplify", passes::simplify},
    {"hoist-guards", passes::hoist_guards},
    {"peel", passes::peel},
    {"assign-lanes", passes::assign_lanes},
    {"flatten", passes::flatten},
    {"unroll", passes::unroll},
    {"simplify-addresses", passes::simplify},
    {"trim", passes::trim},
    {"fit-loops", passes::fit_loops},
    {"unswitch", passes::unswitch},
    {"hoist-indices", passes::hoist_indices},
    {"lower-divisions", passes::lower_divisions},
    {"narrow", passes::narrow},
    {"plan-storage", passes::plan_storage},
});

/// After `map-threads`. Guards stay around single stores until the barriers are placed, so that
/// none ends up under a guard.
constexpr auto gpu_pipeline = std::to_array<Pass>({
    {"lower-instructions", passes::lower_instructions},
    {"compact", passes::compact},
    {"simplify", passes::simplify, check_types},
    {"fit-launches", passes::fit_launches, check_fitted_grids},
    {"interleave-virtual-threads", passes::interleave_virtual_threads, check_registers},
    {"spill", passes::spill},
    {"plan-storage", passes::plan_storage, check_shared_memory},
    {"place-barriers", passes::place_barriers},
    {"hoist-guards", passes::hoist_guards},
    {"flatten", passes::flatten},
    {"copy-vectors", passes::copy_vectors},
    {"unroll", passes::unroll},
    {"simplify-addresses", passes::simplify},
    {"fit-loops", passes::fit_loops},
    {"hoist-indices", passes::hoist_indices},
    {"lower-divisions", passes::lower_divisions},
    {"narrow", passes::narrow},
});

std::span<const Pass> pipeline_for(const Target& target) {
  return target.is_gpu() ? std::span<const Pass>(gpu_pipeline) : cpu_pipeline;
}

}  // namespace

Refusable<Kernel> lower(const Program& program, const LowerOptions& options) {
  Kernel kernel;
  const auto finish = [&](std::string_view pass) {
    if (options.after_pass) options.after_pass(pass, kernel);
    if (options.verify) verify(kernel, pass);
  };
  // A GPU's lowering starts from the program again, so it expands only for those who look.
  if (!program.target.is_gpu() || options.after_pass || options.verify) {
    kernel = expand(program, options.arith);
    finish("expand");
  }
  if (program.target.is_gpu()) {
    Refusable<Kernel> mapped = map_threads(program, options.arith, options.waived_checks);
    if (!mapped) return mapped;
    kernel = *std::move(mapped);
    finish("map-threads");
  }
  const Analyzer analyzer(options.arith);
  for (const Pass& pass : pipeline_for(program.target)) {
    pass.run(kernel, analyzer);
    finish(pass.name);
    if (pass.check == nullptr) continue;
    if (const auto fits = pass.check(kernel); !fits) return std::unexpected(fits.error());
  }
  add_sizes_parameter(kernel);
  if (options.verify && program.target.is_gpu()) verify_lowered(kernel, "lowering");
  return kernel;
}

std::span<const Check> lowering_checks() {
  static constexpr std::array all = {
      checks::scope,          checks::nested_axis,  checks::shared_overlap, checks::foreign_local,
      checks::foreign_block,  checks::thread_limit, checks::grid_limit,     checks::shared_limit,
      checks::register_limit, checks::type_limit};
  return all;
}

std::vector<std::string_view> pass_names(const Target& target) {
  std::vector<std::string_view> names = {"expand"};
  if (target.is_gpu()) names.emplace_back("map-threads");
  for (const Pass& pass : pipeline_for(target)) names.push_back(pass.name);
  return names;
}

}  // namespace tilesmith
