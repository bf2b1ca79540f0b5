// Answers the questions that a schedule's rules leave open.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/choices.h"

namespace tilesmith {

/// By the name of each sampling step's first result. A category is known by its value and not by
/// its place, so that it still means something among the candidates of another workload.
using Decisions = std::map<std::string, std::vector<int64_t>>;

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

}  // namespace tilesmith
