// A verdict, for people and for scripts.
#pragma once

#include <optional>
#include <string>

#include "ir/trace.h"
#include "oracle/check/verdict.h"
#include "support/json.h"

namespace tilesmith::cli {

enum class Result : uint8_t { Passed, Failed, Undecided, Skipped };

struct Checked {
  Result result;
  std::string text;
  Json::object_t json;
};

/// Says what was found, at its place in `source`; or else which oracles agreed, and on how much.
Checked checked(const Verdict& verdict, const Source& source,
                const std::optional<Trace>& trace = std::nullopt);

}  // namespace tilesmith::cli
