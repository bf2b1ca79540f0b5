// What the sampling steps of a trace decided. A space turns decisions back into a trace, so all
// that the search ever changes is these.
#pragma once

#include <map>

#include "autoschedule/decider.h"
#include "ir/trace.h"

namespace tilesmith::tune {

/// Names the sampling steps of one trace, in turn, after their first results.
class DecisionNames {
 public:
  std::string next(const Step& step);

 private:
  std::map<std::string, int> uses_;
};

bool is_sampling(const Step& step);

/// Whether it has yet to be given its decision.
bool is_open(const Step& step);

/// The values of a `sample_categorical`: its candidates, or their places if some are names.
std::vector<int64_t> categories_of(const Step& step);

Decisions decisions_of(const Trace& trace);

/// With one decision changed, or a few.
Decisions mutated(const Trace& trace, Choices& choices);

/// Each from one or the other.
Decisions crossed(const Trace& a, const Trace& b, Choices& choices);

}  // namespace tilesmith::tune
