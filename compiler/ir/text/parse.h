// Reading `.tile` text. Failures are InputErrors with a position; see `reading` in support/error.h.
#pragma once

#include <string_view>

#include "ir/case.h"

namespace tilesmith {

/// Checks syntax, names and types. What needs bounds is checked by `validate` in arith/, and the
/// steps by `check_trace` in schedule/.
Case parse_case(std::string_view text);

/// An expression in which every name is an index variable.
Expr parse_index_expression(Arena& arena, std::string_view text);

/// Steps, one a line, without the word `schedule`.
Trace parse_trace(Arena& arena, std::string_view text);

/// Whether `text` can name a tensor or a variable.
bool is_valid_name(std::string_view text);

}  // namespace tilesmith
