#include "fuzz/campaign/grouping.h"

#include <algorithm>

#include "fuzz/findings/likeness.h"

namespace tilesmith::fuzz {

bool has_room(std::span<const CampaignFinding> findings, const Failure& failure,
              bool is_explained) {
  constexpr int64_t usual_cases = 3;
  constexpr int64_t most_cases = 8;
  const auto counts = [&](const CampaignFinding& other) {
    return other.failure.blame == failure.blame &&
           (is_explained || other.failure.kind == failure.kind);
  };
  return std::ranges::count_if(findings, counts) < (is_explained ? usual_cases : most_cases);
}

bool is_explained(std::span<const CampaignFinding> findings, const std::string& signature,
                  std::string_view text) {
  return std::ranges::any_of(findings, [&](const CampaignFinding& finding) {
    return finding.failure.signature() == signature && explains(finding.listing, text);
  });
}

bool is_news(std::span<const CampaignFinding> findings, const Failure& failure,
             const std::string& listing) {
  const auto is_alike = [&](const CampaignFinding& other) {
    return other.failure.signature() == failure.signature();
  };
  const auto is_twin = [&, structure = structure_of(listing)](const CampaignFinding& other) {
    return is_alike(other) && structure_of(other.listing) == structure;
  };
  if (std::ranges::none_of(findings, is_alike)) return true;
  return has_room(findings, failure, is_explained(findings, failure.signature(), listing)) &&
         std::ranges::none_of(findings, is_twin);
}

}  // namespace tilesmith::fuzz
