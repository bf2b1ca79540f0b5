// A case for the arithmetic targets: index expressions, and what is known around them.
//
//   from lowering
//   fixed io=0:2 n=-3:3
//   loops ii=0:3
//   assume n != 0
//   ask io * 4 + ii, 7 // n in 10, 8 if io * 4 + ii < 10
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arith/variables.h"

namespace tilesmith::fuzz {

/// An access to a tensor. Targets that ask about single expressions take each index as one.
struct Ask {
  std::vector<Expr> indices;
  Shape shape;  ///< Empty, or one extent for each index.
  Expr condition;
};

/// Its expressions may overflow or divide by zero at some points. Nothing is claimed of those.
struct Question {
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  std::string origin;  ///< The generator that made it, for the counts.
  std::vector<Variable> fixed;
  std::vector<Axis> loops;
  Expr assumed = arena->boolean(true);  ///< About the fixed variables.
  std::vector<Ask> asks;

  std::vector<Variable> variables() const;
  /// Every expression, to be read or replaced. `assumed` comes first.
  std::vector<Expr*> expressions();
};

/// Throws InputError.
Question parse_question(std::string_view text);
std::string to_string(const Question& question);

/// Counts a shared node each time that it appears. Saturates.
int64_t tree_size(Expr e);

}  // namespace tilesmith::fuzz
