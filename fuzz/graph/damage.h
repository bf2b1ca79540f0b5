// Damaged models, for the importer.
#pragma once

#include <string>

#include "support/choices.h"

namespace tilesmith::fuzz {

/// One change to a model's file: to its bytes or, if they still parse, to what they say.
std::string damage(Choices& choices, std::string bytes);

}  // namespace tilesmith::fuzz
