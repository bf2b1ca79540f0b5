// What the sampling steps of a trace decided. A space turns decisions back into a trace, so all
// that the search ever changes is these.
#pragma once

#include <map>

#include "ir/trace.h"
#include "support/choices.h"

namespace tilesmith::tune {

/// By `DecisionNames`. A category is known by its value and not by its place, so that it still
/// means something among the candidates of another workload.
using Decisions = std::map<std::string, std::vector<int64_t>>;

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

/// Follows what is wanted as closely as the options allow. Where nothing is, it draws at random,
/// or without a seed takes the usual.
class Decider {
 public:
  explicit Decider(Decisions wanted = {}, std::optional<uint64_t> seed = std::nullopt);

  /// A place among `values`. Some weight is positive.
  size_t category(const std::string& name, std::span<const int64_t> values,
                  std::span<const unsigned> weights, int64_t usual);

  /// As many as `usual` has, with the same product.
  std::vector<int64_t> factors(const std::string& name, std::vector<int64_t> usual,
                               int64_t innermost_limit);

  /// From -1, the root, up to `count` - 1.
  int64_t place(const std::string& name, int64_t count, int64_t usual);

  /// What is wanted, and the seed.
  std::string describe() const;

 private:
  /// Null unless it has this many numbers.
  const std::vector<int64_t>* wanted(const std::string& name, size_t count) const;

  Decisions wanted_;
  std::optional<uint64_t> seed_;
  std::optional<Choices> choices_;
};

}  // namespace tilesmith::tune
