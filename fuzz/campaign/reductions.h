// Minimizes failures one at a time, beside the workers, and stores a few for each blame.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/folder.h"
#include "fuzz/reduce/minimize.h"

namespace tilesmith::fuzz {

/// A case as a worker saw it fail.
struct Sighting {
  const FuzzTarget* target;
  Failure failure;
  std::string text;
  double seen_at = 0;  ///< In seconds of the campaign.
};

/// One fault fails thousands of cases, and a second with the same blame may be among them. So a
/// case is reduced first of all if none of the findings so far explains it. Of the others, ever
/// fewer are.
class Reductions {
 public:
  /// Adds to the findings of `result`. It takes up what a killed campaign left in the folder.
  Reductions(const CampaignOptions& options, const CampaignFolder& folder, CampaignResult& result);

  /// One that is to be reduced is on disk when this returns.
  void add(Sighting sighting);
  /// Stores the case that is done, if one is, and starts on the next. It does not wait. Returns
  /// whether there is a new finding.
  bool advance();
  size_t waiting() const { return queue_.size(); }
  /// From now on no case is worked on that a finding explains.
  void wind_down() { winding_down_ = true; }
  /// The case under way is stored as far as it has come, and the others as they are.
  void hurry() { hurried_ = true; }
  /// All that wait, at once.
  void store_as_they_are();

 private:
  struct Waiting {
    Sighting sighting;
    std::filesystem::path file;
    bool was_explained = false;  ///< When it was seen.
  };

  bool is_wanted(const Sighting& sighting, bool was_explained);
  void start(const Waiting& waiting);
  Minimized outcome(const Sighting& sighting) const;
  bool store(const Sighting& sighting, const Minimized& found);
  void drop_first();

  const CampaignOptions& options_;
  const CampaignFolder& folder_;
  CampaignResult& result_;
  std::deque<Waiting> queue_;  ///< The reducer works on the first.
  std::unique_ptr<Child> reducer_;
  Clock::time_point reducer_start_;
  /// By each signature that has been tried: on how many cases that no finding explained.
  std::map<std::string, int64_t> tries_;
  std::map<std::string, uint64_t> explained_seen_;  ///< By blame.
  bool winding_down_ = false;
  bool hurried_ = false;
};

}  // namespace tilesmith::fuzz
