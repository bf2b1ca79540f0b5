// Whether two cases that fail alike may well have one cause.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// The case as text for people.
std::string listing_of(const FuzzTarget& target, const std::string& text);

/// Its words and operators, without its numbers.
std::string structure_of(std::string listing);

/// Whether `text` has each step, function, division and ONNX operator that is left in the listing
/// of a reduced case. If it lacks one, it fails for another reason than the reduced case shows.
bool explains(std::string_view reduced, std::string_view text);

}  // namespace tilesmith::fuzz
