// Whether each thread of a launch finds what it reads in the copy that it sees. Steps have shown
// that the iterations are independent; this depends on scopes and on the whole nest, which are
// final only now.
#pragma once

#include "arith/options.h"
#include "ir/program.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

namespace checks {
inline constexpr Check scope{"launch.scope", true};
inline constexpr Check nested_axis{"launch.nested_axis", true};
inline constexpr Check shared_overlap{"launch.shared_overlap", true};
inline constexpr Check foreign_local{"launch.foreign_local", true};
inline constexpr Check foreign_block{"launch.foreign_block", true};
}  // namespace checks

Refusable<void> check_launches(const Program& program, const ArithOptions& options,
                               const CheckNames& waived);

}  // namespace tilesmith
