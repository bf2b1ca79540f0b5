// For targets whose cases gain nothing from their parents.
#pragma once

#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// As a target's `mutate`, it draws a new case each time.
template <std::string (*draw)(Choices&, Context&)>
std::string start_afresh(std::string_view /*text*/, Choices& choices, Context& context) {
  return draw(choices, context);
}

}  // namespace tilesmith::fuzz
