// The part of a library that is its model's own, as files for the linker.
#pragma once

#include <string>
#include <vector>

#include "runtime/api/manifest.h"
#include "support/files/scratch_folder.h"

namespace tilesmith {

struct Contents {
  struct Object {
    std::string body_symbol;
    std::string bytes;
  };

  Manifest manifest;  ///< Its constants and its count of kernels are yet to be filled in.
  std::vector<Object> kernels;
};

/// Returns the paths of the files that define `tilesmith_contents` for runtime/api/library.cpp.
/// Throws MissingDependency if the folder cannot hold them.
std::vector<std::string> write_contents(Contents contents, const ScratchFolder& folder);

}  // namespace tilesmith
