// A verdict, for people and for scripts.
#pragma once

#include <optional>
#include <string>

#include "ir/trace.h"
#include "oracle/verdict.h"
#include "support/json.h"

namespace tilesmith::cli {

/// What was found, at its place in `source`; or else which oracles agreed, and on how much.
std::string describe(const Verdict& verdict, const Source& source,
                     const std::optional<Trace>& trace = std::nullopt);

Json::Object to_json(const Verdict& verdict, const std::string& file);

}  // namespace tilesmith::cli
