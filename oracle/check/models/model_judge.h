// Holds what a model gave on a data set to the reference, and to what is stored.
#pragma once

#include "oracle/check/answers.h"
#include "oracle/check/check.h"
#include "oracle/check/models/model_path.h"
#include "oracle/check/models/stored_outputs.h"
#include "oracle/semantics/noise.h"

namespace tilesmith::oracle {

/// The blame for a fault that has yet to be traced to a task or a pass.
inline constexpr std::string_view untraced = "graph";

/// A model's outputs, or the message about an index or a size that was out of range.
using ModelResult = std::expected<Arrays, std::string>;

class ModelJudge {
 public:
  /// `reference` is the model as imported, but for the passes that change rounding. It cannot judge
  /// one that has tasks in Winograd form. All the arguments outlive this.
  ModelJudge(const Model& imported, const Model& reference, bool has_winograd,
             const CheckOptions& options, Verdict& verdict);

  /// `oracle` is what ran the model. Leaves any finding in the verdict.
  void judge(const DataSet& set, std::string_view oracle, const ModelResult& result,
             Latitude latitude);
  /// Why the data sets so far could have passed a wrong model. Empty if they could not.
  std::string doubts() const;

 private:
  /// What the reference makes of a data set. It has answers if the path reached its end.
  struct Expectation {
    ModelPath path;
    std::optional<Answers> answers;
  };

  void expect(const DataSet& set, Latitude latitude, Expectation& expected);
  void judge_refusal(const DataSet& set, const std::string& message, const Expectation& expected);
  void judge_outputs(const DataSet& set, const Arrays& outputs, const Expectation& expected);
  void compare_with(const DataSet& set, const Arrays& outputs, const Expectation& expected);
  void compare_with_unfused(const DataSet& set, const Arrays& outputs, const Expectation& expected);
  void report(const Fault& fault, std::string_view blame);

  const Model& imported_;
  const Model& reference_;
  bool has_winograd_;
  const CheckOptions& options_;
  Verdict& verdict_;
  Doubts doubts_;
  std::string undecided_path_;  ///< Why nothing could judge some data set.
  bool has_judged_ = false;
  // Each is compiled when it is first needed.
  std::optional<NativeModel> unfused_;
  std::optional<NoiseMeter> noise_;
};

}  // namespace tilesmith::oracle
