// Several campaigns as one.
#pragma once

#include "fuzz/campaign/folder.h"

namespace tilesmith::fuzz {

/// Adds the counts, the corpus and the new findings of the campaign in `source`, which ran beside
/// those of `whole` and stays as it is. Throws InputError.
void merge_campaign(const std::filesystem::path& source, const CampaignFolder& folder,
                    CampaignResult& whole);

}  // namespace tilesmith::fuzz
