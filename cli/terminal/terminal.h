// What a stream can show beyond plain lines.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilesmith::cli {

struct Window {
  size_t rows;
  size_t columns;
};

/// Nothing unless the descriptor is a terminal that can move its cursor.
std::optional<Window> window_of(int descriptor);

/// Only such a terminal does, and not under NO_COLOR.
bool takes_colour(int descriptor);

/// With the label of each message in colour, as in `a.tile:3:1: error:`.
std::string coloured(std::string_view text);

}  // namespace tilesmith::cli
