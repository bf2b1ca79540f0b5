#pragma once

#include <llvm/Support/Error.h>

#include "support/error.h"

namespace tilesmith {

/// LLVM fails only on what Tilesmith gave it, so its errors are internal ones.
inline void unwrap(llvm::Error error) {
  if (error) internal_error("LLVM: " + llvm::toString(std::move(error)));
}

template <class T>
T unwrap(llvm::Expected<T> value) {
  unwrap(value.takeError());
  return std::move(*value);
}

}  // namespace tilesmith
