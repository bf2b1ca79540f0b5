// `rolling_buffer` and `tensorize` rely on a shape of the program that later steps must keep.
#pragma once

#include <span>

#include "arith/options.h"
#include "ir/program.h"
#include "support/error.h"

namespace tilesmith {

/// The pins held before the nests in `changed` did.
Refusable<void> check_pins(const Program& program, std::span<const Node> changed,
                           const ArithOptions& options);

}  // namespace tilesmith
