// Expressions as written, before names are resolved and literals have types.
#pragma once

#include <string>
#include <vector>

#include "ir/expr.h"
#include "ir/limits.h"
#include "ir/text/lexer.h"
#include "support/error.h"

namespace tilesmith {

struct Syntax {
  enum class Kind : uint8_t {
    Integer,    ///< `text` is its digits, with any sign.
    Float,      ///< Likewise, or `nan`, `inf`, `-inf`.
    Bool,       ///< `true` or `false`.
    Name,       ///< `text`
    Subscript,  ///< `text[operands]`
    Call,       ///< `text(operands)`
    Operator,   ///< `op`, written before or between its operands.
  };
  Kind kind = Kind::Name;
  std::string text;
  Op op = Op::Const;
  std::vector<Syntax> operands;
  Position position;
  int depth = 1;
};

/// These two only guard the stack, and admit whatever the printer makes of an expression that is
/// within `max_expression_depth`: two conversions around a literal, and brackets around each
/// operand.
inline constexpr int max_syntax_depth = max_expression_depth + 2;
inline constexpr int max_nesting = 2 * max_syntax_depth;  ///< Of brackets and operands together.

InputError too_deep(Position position);

/// Reads one expression, and stops at the first token that cannot continue it.
Syntax parse_syntax(Tokens& tokens);

}  // namespace tilesmith
