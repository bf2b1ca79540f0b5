// Tables, for a page or for a terminal.
#pragma once

#include <string>
#include <vector>

namespace tilesmith::reports {

/// Rows of cells. The first row is the heading. The first column is set left, and the others right.
using Table = std::vector<std::vector<std::string>>;

std::string as_text(const Table& rows);

}  // namespace tilesmith::reports
