#pragma once

#include <filesystem>

#include "fuzz/campaign/result.h"

namespace tilesmith::cli {

/// Throws InputError unless a campaign, with its pages, may be written there.
void require_campaign_folder(const std::filesystem::path& folder);
/// Should a campaign be killed, the last one's pages must not pass for its own.
void remove_pages(const std::filesystem::path& folder);

/// Writes `report.html` and `report.xml` from the folder's `report.json`, and returns what that
/// holds. Throws InputError.
fuzz::CampaignResult render_campaign(const std::filesystem::path& folder);

}  // namespace tilesmith::cli
