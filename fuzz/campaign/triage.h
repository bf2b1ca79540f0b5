// Minimizes failures one at a time, beside the workers, and stores a few for each signature.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/folder.h"
#include "fuzz/reduce/minimize.h"

namespace tilesmith::fuzz {

/// A case as a worker saw it fail.
struct Sighting {
  const FuzzTarget* target;
  Failure failure;
  std::string text;
};

class Triage {
 public:
  Triage(const CampaignOptions& options, const CampaignFolder& folder)
      : options_(options), folder_(folder) {}

  void add(Sighting sighting);
  /// Stores the case that is done, if one is, and starts on the next. It does not wait.
  void advance();
  bool idle() const { return queue_.empty(); }
  /// From now on only the first case of each signature is worked on.
  void wind_down() { winding_down_ = true; }
  /// From now on cases are stored as they are.
  void hurry() { hurried_ = true; }

  const std::vector<StoredFinding>& findings() const { return findings_; }

 private:
  /// Several cases that differ in structure, so that a known fault cannot hide a new one.
  struct Group {
    int attempts = 0;
    std::set<std::string> structures;
  };

  bool is_wanted(const Sighting& sighting);
  void start(const Sighting& sighting);
  Minimized outcome(const Sighting& sighting) const;
  void store(const FuzzTarget& target, const Minimized& finding);

  const CampaignOptions& options_;
  const CampaignFolder& folder_;
  std::deque<Sighting> queue_;  ///< The reducer works on the first.
  std::unique_ptr<Child> reducer_;
  std::map<std::string, Group> groups_;
  std::vector<StoredFinding> findings_;
  bool winding_down_ = false;
  bool hurried_ = false;
};

}  // namespace tilesmith::fuzz
