// What the analyses claim in answer to a question, put so that Z3 can check it.
#pragma once

#include <string>
#include <vector>

#include "fuzz/arith/question.h"
#include "fuzz/target.h"
#include "oracle/smt/conjecture.h"

namespace tilesmith::fuzz {

struct Answered {
  std::string analysis;
  std::string statement;  ///< For people.
  smt::Conjecture conjecture;
};

struct Answers {
  std::vector<Answered> claims;
  /// A broken promise that takes no solver to see.
  std::optional<Failure> failure;
};

using Answerer = Answers (*)(const Question& question, const ArithOptions& options);

/// Also that simplifying gives the same in another arena, and changes nothing when done twice.
Answers answer_simplify(const Question& question, const ArithOptions& options);
/// Bounds and congruences of indices, and proofs of conditions.
Answers answer_bounds(const Question& question, const ArithOptions& options);
/// Division lowering and narrowing.
Answers answer_machine_arithmetic(const Question& question, const ArithOptions& options);
/// The values that enumeration gives at the last point of the ranges.
Answers answer_enumeration(const Question& question, const ArithOptions& options);
/// That what the validator accepts has a value, over the first few points of each range.
Answers answer_validation(const Question& question, const ArithOptions& options);
Answers answer_iteration_map(const Question& question, const ArithOptions& options);
Answers answer_region(const Question& question, const ArithOptions& options);

}  // namespace tilesmith::fuzz
