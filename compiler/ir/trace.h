// Schedule steps as they are written: untyped calls. schedule/ gives them their meaning.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ir/expr.h"
#include "support/source.h"

namespace tilesmith {

/// `(i, j) -> [i // 4, j, i % 4]`
struct IndexMap {
  std::vector<Expr> parameters;
  std::vector<Expr> results;
  bool operator==(const IndexMap&) const = default;
};

struct Argument {
  /// `_`
  struct Hole {};
  /// A name that the trace or the workload defines, or a word such as `local` or `threadIdx.x`.
  struct Word {
    std::string text;
  };
  /// `"text"`
  struct Quoted {
    std::string text;
  };
  using List = std::vector<Argument>;

  std::variant<Hole, Word, Quoted, int64_t, double, List, IndexMap> value;
  std::string keyword;  ///< `pad` in `pad=0.0`. Empty for a positional argument.
  Position position;
};

inline Argument word(std::string text) {
  return {.value = Argument::Word{std::move(text)}};
}

/// `results = primitive(arguments)`. A result named `_` is dropped.
struct Step {
  std::vector<std::string> results;
  std::string primitive;
  std::vector<Argument> arguments;
  Position position;
};

using Trace = std::vector<Step>;

}  // namespace tilesmith
