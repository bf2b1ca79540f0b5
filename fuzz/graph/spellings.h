// One model can be written in many ways, and damaged in ways that are certain to be invalid.
#pragma once

#include <optional>
#include <string>

namespace tilesmith::fuzz {

/// Writes the model in `bytes` with listed values, external data, open dimensions and declared
/// outputs, each of which must import alike; and with each kind of mistake, which must be refused.
/// Returns what went otherwise. Throws InputError if the model is invalid as it stands.
std::optional<std::string> misread_spelling(std::string_view bytes);

}  // namespace tilesmith::fuzz
