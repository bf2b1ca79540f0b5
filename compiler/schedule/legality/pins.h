// `rolling_buffer` and `tensorize` rely on a shape of the program that later steps must keep.
#pragma once

#include "arith/options.h"
#include "ir/program.h"
#include "support/error.h"

namespace tilesmith {

Refusable<void> check_pins(const Program& program, const ArithOptions& options);

}  // namespace tilesmith
