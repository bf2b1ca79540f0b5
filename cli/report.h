#pragma once

#include <filesystem>

#include "fuzz/campaign/result.h"

namespace tilesmith::cli {

/// Writes `report.html` and `report.xml` from the folder's `report.json`, and returns what that
/// holds. Throws InputError.
fuzz::CampaignResult render_campaign(const std::filesystem::path& folder);

}  // namespace tilesmith::cli
