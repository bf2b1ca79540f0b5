// A campaign's results, for people.
#pragma once

#include <string>

#include "fuzz/campaign/campaign.h"

namespace tilesmith::fuzz {

/// A few lines for a terminal.
std::string summary_of(const CampaignResult& result);

std::string markdown_report(const CampaignOptions& options, const CampaignResult& result);

/// Whether a target's cases were made by walks, and so have a reach.
bool has_reach(const TargetResult& target);

/// By processor time, which a busy machine does not distort. Replayed cases count too.
double cases_per_cpu_second(const TargetResult& target);

}  // namespace tilesmith::fuzz
