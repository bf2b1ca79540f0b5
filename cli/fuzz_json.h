// What `fuzz` and `reduce` print under `--json`, and what a campaign keeps as report.json.
#pragma once

#include "cli/json.h"
#include "fuzz/campaign/campaign.h"

namespace tilesmith::cli {

Json::Object failure_json(const fuzz::Failure& failure, const std::string& file);
Json::Object campaign_json(const fuzz::CampaignOptions& options,
                           const fuzz::CampaignResult& result);

}  // namespace tilesmith::cli
