// Reading schedule steps.
#pragma once

#include "ir/text/lexer.h"
#include "ir/trace.h"

namespace tilesmith {

/// One step, with the end of its line.
Step parse_step(Arena& arena, Tokens& tokens);

}  // namespace tilesmith
