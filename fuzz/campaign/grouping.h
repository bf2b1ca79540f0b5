// Which findings a group keeps. See docs/triage.md.
#pragma once

#include <span>

#include "fuzz/campaign/result.h"

namespace tilesmith::fuzz {

/// A group takes a few cases that merely differ in structure. Of those that none explains it takes
/// more, and counts each kind apart, so that a fault which shows in many ways leaves room.
bool has_room(std::span<const CampaignFinding> findings, const Failure& failure, bool is_explained);
bool is_explained(std::span<const CampaignFinding> findings, const std::string& signature,
                  std::string_view text);
/// Whether a reduced case is worth keeping beside `findings`.
bool is_news(std::span<const CampaignFinding> findings, const Failure& failure,
             const std::string& listing);

}  // namespace tilesmith::fuzz
