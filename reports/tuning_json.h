// A tuning run's `report.json`.
#pragma once

#include "support/json.h"
#include "tune/status.h"

namespace tilesmith::reports {

Json::List to_json(std::span<const tune::FailureGroup> failures);
Json::Object to_json(const tune::Status& status);
/// Throws InputError.
tune::Status status_from(const Json& json);

}  // namespace tilesmith::reports
