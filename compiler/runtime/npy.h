// NumPy's `.npy` files.
//
// NumPy has no bf16. It is stored as `<V2`, two opaque bytes, which is what NumPy itself writes
// for the `bfloat16` of the package ml_dtypes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ir/array.h"

namespace tilesmith {

/// Versions 1 to 3, in either byte order, and in C's or Fortran's order. Throws InputError.
Array decode_npy(std::string_view contents);

/// Little-endian and in C's order.
std::string encode_npy(const Array& array);

/// Throws InputError, which names the file.
Array read_npy(const std::string& path);

/// Whether `encode_npy` made its contents.
bool is_own_npy(const std::filesystem::path& file);

}  // namespace tilesmith
