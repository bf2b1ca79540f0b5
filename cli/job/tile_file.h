// A `.tile` file, as every command reads it.
#pragma once

#include <string>

#include "ir/case.h"
#include "support/source.h"

namespace tilesmith::cli {

struct TileFile {
  Source source;
  Case tile;
};

/// Reads, parses and validates, and checks the trace without applying it. A `target` that is not
/// empty overrides the file's. Throws InputError, with the file, line and column.
TileFile load_tile(const std::string& path, const std::string& target = {});

}  // namespace tilesmith::cli
