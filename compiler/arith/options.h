// What a caller can change about the simplifier, and watch it do.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "ir/expr.h"

namespace tilesmith {

class RuleSet;

struct ArithOptions {
  /// Null means the shipped rules.
  std::shared_ptr<const RuleSet> rules;
  /// Called for each rule that fires.
  std::function<void(std::string_view rule, Expr before, Expr after)> on_rewrite;
  /// Called for each change that comes from an analysis, such as canonical sums or bounds.
  std::function<void(std::string_view analysis, Expr before, Expr after)> on_analysis;
};

}  // namespace tilesmith
