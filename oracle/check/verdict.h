// What the oracles say of a case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/native_code.h"
#include "driver/inputs.h"
#include "support/error.h"

namespace tilesmith {

/// A fault in the compiler, or an expectation that was not met.
struct Finding {
  enum class Kind : uint8_t {
    WrongValue,
    Inaccurate,  ///< The language permits the value, but a schedule that Tilesmith picks must do
                 ///< better.
    OutOfBounds,
    UnwrittenRead,
    UnwrittenOutput,
    InputChanged,
    Race,
    Divergence,  ///< Only some threads reach a barrier or a shuffle.
    Misaligned,
    StorageOverlap,
    IndexFault,  ///< Index arithmetic overflowed, or divided by zero.
    InternalError,
    Crash,
    Hang,
    UnmetExpectation,
  };

  Kind kind = Kind::WrongValue;
  /// A primitive, a pass or a simplifier rule by its name; `codegen`; `expectation`; or, for a
  /// case too large for the loop interpreter to tell more, `compiler`.
  std::string blame;
  std::string message;              ///< With the expected and the actual values.
  std::optional<size_t> step;       ///< The step that is blamed, or in which the rule fired.
  std::optional<ValueStyle> style;  ///< Of the generated inputs that showed it.
  Position position;                ///< Of that step, or of the expectation.

  std::string oracle = {};  ///< The one that objected. Empty if the compiler itself did.
  /// What ran or compiled the code, if that is something that a machine may lack.
  std::string device = {};
  std::optional<Optimization> optimization = {};  ///< Of native code that showed it.
  /// The program on either side of the step or the pass at fault, as far as there is one.
  std::string before = {};
  std::string after = {};

  /// `kind:blame`
  std::string signature() const;
};

/// As in `wrong-value`.
std::string_view to_string(Finding::Kind kind);

/// An allocation far larger than any one copy of it needed. It costs memory, never correctness.
struct LooseBound {
  std::string tensor;
  int64_t allocated = 0;
  int64_t touched = 0;  ///< The most elements that one copy used.
  std::string index;    ///< The expression that the bound was derived from.
};

/// Output elements that were set against the reference.
struct Tally {
  int64_t integers = 0;
  int64_t floats = 0;  ///< The undecided ones too.
  int64_t undecided_integers = 0;
  int64_t undecided_floats = 0;

  Tally& operator+=(const Tally& other);
};

struct SkippedOracle {
  std::string oracle;
  std::string reason;
};

struct Verdict {
  /// Those that ran, such as `reference`, `loop interpreter`, `native`, `simulator` or `PoCL`.
  std::vector<std::string> oracles;
  std::vector<SkippedOracle> skipped;
  Tally compared;
  bool sampled = false;    ///< Whether the workload was too large to compare every element.
  int64_t iterations = 0;  ///< The points of all the workload's definitions, at its largest.

  std::vector<std::string> sizes = {};  ///< The open ones that were tried, as in `m = 1, n = 17`.
  std::optional<Refusal> refusal;
  std::optional<size_t> refused_step;  ///< Absent if it was lowering that refused.

  std::vector<LooseBound> loose_bounds;
  std::optional<Finding> finding;
  /// Why a case with no finding has not passed either. Empty if it has.
  std::string undecided;

  /// Adds an oracle to the list, if it is not on it.
  void ran(std::string_view oracle);
  /// Likewise for one that could not run, unless it has on other inputs.
  void skip(const std::string& oracle, const std::string& reason);
};

}  // namespace tilesmith
