// What the corruptions of kernels share.
#pragma once

#include "ir/build.h"
#include "lower/walk.h"

namespace tilesmith::fuzz {

/// Calls `Corrupt` on each statement of the kind `Kind`, outer ones first.
template <class Kind, void (*Corrupt)(Kind&)>
void each(Block& body) {
  for_each_statement(body, [](Statement& statement) {
    if (auto* found = std::get_if<Kind>(&statement)) Corrupt(*found);
  });
}

/// Changes each part of each value that is stored.
template <Expr (*Change)(Expr)>
void each_value(Block& body) {
  for_each_statement(body, [](Statement& statement) {
    if (auto* store = std::get_if<Store>(&statement))
      store->value = transform(store->value, Change);
  });
}

/// Null unless `block` is one statement, of that kind.
template <class Kind>
Kind* only(Block& block) {
  return block.size() == 1 ? std::get_if<Kind>(block.data()) : nullptr;
}

inline void open_guard(If& guard) {
  guard.condition = guard.condition.arena().boolean(true);
}

}  // namespace tilesmith::fuzz
