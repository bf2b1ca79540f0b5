// Links a model's files with the runtime.
#pragma once

#include <string>
#include <vector>

#include "support/files/scratch_folder.h"
#include "support/files/writing.h"
#include "support/machine/cpu.h"

namespace tilesmith {

/// Throws MissingDependency if this build has none, and InputError if no build has.
std::string_view runtime_object(Architecture architecture, bool sanitize);

struct Link {
  std::vector<std::string> inputs;
  Architecture architecture;
  bool sanitize;
  std::string alias;  ///< For `tilesmith_model`. The library shows no other symbol.
};

/// The library needs the C library and no other. `path` is absolute. Throws MissingDependency
/// without a linker, and InputError if the disk is full.
void link_library(const Link& link, const ScratchFolder& folder, const Sink& sink);

}  // namespace tilesmith
