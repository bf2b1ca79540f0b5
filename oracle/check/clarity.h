// Whether a comparison could have shown an element to be wrong.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace tilesmith::oracle {

/// Over several sets of inputs, the greatest counts.
enum class Clarity : uint8_t {
  NotFinite,  ///< It is certain, but one term makes a NaN and hides the others.
  Undecided,  ///< So much is allowed that a wrong value would pass.
  Clear,
};

/// The size that most elements reach. Masks may be most of a tensor, so it is the lower quartile.
double typical_of(std::vector<double> sizes);

/// The output elements that no set of inputs has decided yet.
class Doubts {
 public:
  /// `each` has the elements in the same order every time. It may stop short of the last ones.
  void add(const std::string& output, std::span<const Clarity> each);
  int64_t count() const;

 private:
  std::map<std::string, std::vector<Clarity>> outputs_;
};

}  // namespace tilesmith::oracle
