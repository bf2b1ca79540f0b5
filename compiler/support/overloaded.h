#pragma once

#include <utility>
#include <variant>

namespace tilesmith {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Calls the one of `cases` that takes what `variant` holds. A missing case does not compile.
template <class Variant, class... Cases>
decltype(auto) match(Variant&& variant, Cases&&... cases) {
  return std::visit(Overloaded<std::decay_t<Cases>...>{std::forward<Cases>(cases)...},
                    std::forward<Variant>(variant));
}

}  // namespace tilesmith
