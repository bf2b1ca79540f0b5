// What the comparisons of kernels, expressions and models share.
#pragma once

#include "fuzz/against/compare.h"
#include "oracle/check/answers.h"

namespace tilesmith::fuzz {

/// Its floats may do more than Tilesmith's.
inline constexpr oracle::Latitude foreign = {.is_foreign = true};

/// The context's, which is started if need be. Throws MissingDependency if the context names none,
/// or if it does not take such requests.
Adapter& adapter_for(Context& context, std::string_view request);
Reply ask(Context& context, Json::object_t request);

/// The name of something that the workload meets on these inputs, and the peer leaves undefined.
std::optional<std::string> undefined_in(const Workload& workload, const Arrays& inputs,
                                        const Peer& peer);

/// Counts the case as `outcome/HOW`, and its reason as `HOW/REASON`.
Comparison not_compared(Context& context, std::string_view how, const std::string& reason);
/// Likewise, for a reply that is a refusal or says that the case cannot be expressed.
Comparison not_compared(Context& context, const Reply& reply);
Comparison compared(Context& context, const std::string& what);

/// The comparisons of one case on several sets of inputs.
class Trials {
 public:
  void add(const std::string& inputs, Comparison comparison);
  bool is_empty() const { return count_ == 0; }
  bool has_failed() const { return gravest_.failure.has_value(); }
  /// A failure; else a comparison, with the number of them; else why there was none.
  Comparison summary() const;

 private:
  Comparison gravest_;
  int count_ = 0;
  int compared_ = 0;
};

/// What went wrong, before it is blamed.
struct Discrepancy {
  std::string kind;
  std::string detail;
  Json expected = {};  ///< For the script.
};

/// Of a reply that has failed.
Discrepancy discrepancy_in(const Reply& reply);

/// Beyond the reference's own bound.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Sets the reply's output `name` against the reference's.
std::optional<Discrepancy> discrepancy_in(const Reply& reply, const std::string& name,
                                          const oracle::Answers::Output& output,
                                          Tolerance tolerance = {});

/// With the adapter's script for `request`. The blame is the peer's name and then `culprit`.
Comparison failed(Context& context, const Discrepancy& wrong, const std::string& culprit,
                  const Json::object_t& request);

}  // namespace tilesmith::fuzz
