// A side table for expressions, for caches that are read far more often than anything else here.
#pragma once

#include <utility>
#include <vector>

#include "ir/expr.h"

namespace tilesmith::arith {

/// Open addressing. An empty map allocates nothing, and `set` invalidates what `find` returned.
template <class Value>
class ExprMap {
 public:
  const Value* find(Expr key) const {
    if (slots_.empty()) return nullptr;
    const Slot& slot = slots_[place_of(key)];
    return slot.key ? &slot.value : nullptr;
  }

  void set(Expr key, Value value) {
    if (2 * count_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    if (!slot.key) ++count_;
    slot = {key, std::move(value)};
  }

 private:
  struct Slot {
    Expr key;
    Value value;
  };

  size_t place_of(Expr key) const {
    for (size_t i = key.hash();; ++i) {
      const size_t place = i & (slots_.size() - 1);
      if (!slots_[place].key || slots_[place].key == key) return place;
    }
  }

  void grow() {
    const size_t size = slots_.empty() ? 8 : 4 * slots_.size();
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.key) slots_[place_of(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace tilesmith::arith
