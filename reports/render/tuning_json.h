// A tuning run's `report.json`.
#pragma once

#include <filesystem>

#include "support/json.h"
#include "tune/status.h"

namespace tilesmith::reports {

Json::array_t to_json(std::span<const tune::FailureGroup> failures);
Json::object_t to_json(const tune::Status& status);
/// Throws InputError.
tune::Status status_from(const Json& json);
/// Whether it holds such a report.
bool is_tuning_report(const std::filesystem::path& file);

}  // namespace tilesmith::reports
