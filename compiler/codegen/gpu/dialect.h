// All that differs between CUDA C++ and OpenCL C. The rest of the printer writes what both accept.
#pragma once

#include <array>
#include <string_view>

#include "ir/target.h"

namespace tilesmith::gpu {

struct Dialect {
  /// Names the integer types, `f32`, and the conversions of `f16` and of a float's bits.
  std::string_view preamble;
  std::string_view enable_f64;
  std::string_view function;  ///< Before a helper.
  std::string_view entry;     ///< Takes the name, the threads of a block, and their three extents.
  std::string_view global;    ///< Before the type of a pointer,
  std::string_view shared;    ///< likewise,
  /// Only for a parameter that the launch never writes. It tells the compiler that no other thread
  /// changes the tensor either, so loads may cross a barrier.
  std::string_view restricted;
  std::string_view shared_memory;  ///< Takes the bytes.
  std::string_view dynamic_shared_memory = {};
  std::array<std::string_view, 6> indices;
  std::string_view barrier;
  std::string_view long_suffix;
  std::string_view long_vector;   ///< The stem of the vector types of 64-bit integers.
  std::string_view float_suffix;  ///< Of the math functions.
  /// `+`, `-` and `*` of f32 and then of f64, in a form that is never fused. Empty where the
  /// preamble sees to that.
  std::array<std::array<std::string_view, 3>, 2> unfused = {};
  /// Each takes the vector type, the lanes and a pointer, and the store also a value.
  std::string_view vector_load;
  std::string_view vector_store;
};

const Dialect& dialect_of(Target::Kind language);

}  // namespace tilesmith::gpu
