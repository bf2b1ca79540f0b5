// Recognizing quantized numbers, as the importer writes them.
#pragma once

#include <map>
#include <optional>

#include "ir/workload.h"

namespace tilesmith {

/// `select(inside, f32(i32(bytes) - i32(zero)) * scale, 0)`, where all but `bytes` may be absent.
struct Quantized {
  Expr bytes;        ///< A load of u8 or i8.
  Expr zero = {};    ///< Likewise, and of the same type.
  Expr scale = {};   ///< Without one, the value is the i32.
  Expr inside = {};  ///< A condition on indices.
};

/// The tensors of a model that have been passed so far, by name.
using TensorTable = std::map<TensorName, const Tensor*>;

/// It looks through the lets among `known` that move, pad or widen the bytes.
std::optional<Quantized> quantized_in(Expr value, const TensorTable& known = {});

/// Whether `load` reads a const, perhaps through lets that move it, of which each element is
/// `value`.
bool is_always(Expr load, int64_t value, const TensorTable& known);

}  // namespace tilesmith
