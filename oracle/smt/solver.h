// Z3, behind an interface of conjectures and answers.
#pragma once

#include <memory>
#include <string_view>

#include "oracle/smt/conjecture.h"

namespace tilesmith::smt {

enum class Answer : uint8_t { Proved, Refuted, Unknown };

std::string_view to_string(Answer answer);

struct Decision {
  Answer answer = Answer::Unknown;
  Point counterexample = {};  ///< For a refutation, which has been replayed there.
};

/// Work is limited by Z3's own count of its steps, so that answers do not depend on the machine.
enum class Effort : uint8_t {
  Quick,     ///< Short attempts, for the many small questions of a fuzzer.
  Thorough,  ///< Each encoding and strategy in turn.
};

/// Quick questions share a Z3 context, which costs as much to make as dozens of them. It serves
/// one thread.
class Solver {
 public:
  Solver();
  ~Solver();

  Decision decide(const Conjecture& conjecture, Effort effort);
  /// Whether there is provably no point that the conjecture says anything about.
  bool proves_vacuous(const Conjecture& conjecture);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesmith::smt
