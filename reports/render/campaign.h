// A fuzzing campaign, for people and for CI.
#pragma once

#include <filesystem>

#include "fuzz/campaign/result.h"

namespace tilesmith::reports {

/// One line, while it runs.
std::string status_of(const fuzz::CampaignResult& result);
/// For a terminal.
std::string summary_of(const fuzz::CampaignResult& result);
/// For a page in the campaign's folder.
std::string campaign_page(const fuzz::CampaignResult& result);
/// A test that passes for each target without findings, one that fails for each group of a target,
/// and one that is skipped for each oracle that was wanted and never ran.
std::string campaign_junit(const fuzz::CampaignResult& result);
/// Whether `campaign_junit` made its contents.
bool is_own_junit(const std::filesystem::path& file);

}  // namespace tilesmith::reports
