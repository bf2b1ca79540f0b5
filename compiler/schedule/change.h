// How two versions of a program differ. A step changes a few nests, and should pay for no others.
#pragma once

#include <span>

#include "ir/program.h"

namespace tilesmith {

/// The outermost nests from the first that differs to the last, in each version.
struct Change {
  std::span<const Node> before;
  std::span<const Node> after;
};

Change change_between(const Program& before, const Program& after);

/// `before = after`, at the cost of the change between them.
void catch_up(Program& before, const Program& after, const Change& change);

}  // namespace tilesmith
