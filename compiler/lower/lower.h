// From a loop program to the kernel that code is generated for.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "arith/options.h"
#include "ir/kernel.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

struct LowerOptions {
  ArithOptions arith;
  /// Legality checks to pass over. Only planted faults do that.
  CheckNames waived_checks;
  /// Whether to run the verifier after each pass.
  bool verify = false;
  /// Sees each pass's output, that of `expand` too, and may change it.
  std::function<void(std::string_view pass, Kernel& kernel)> after_pass;
};

/// The first pass, which spells out what a loop program means: stages become guarded stores,
/// reductions get their starts, and let tensors are allocated, at full size, where they live.
Kernel expand(const Program& program, const ArithOptions& options = {});

/// All passes, in order.
Refusable<Kernel> lower(const Program& program, const LowerOptions& options = {});

std::vector<std::string_view> pass_names(const Target& target);
/// The reasons for which lowering refuses a program for a GPU.
std::span<const Check> lowering_checks();

}  // namespace tilesmith
