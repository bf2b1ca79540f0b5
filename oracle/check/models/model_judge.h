// Holds what a model gave on a data set to the reference, and to what is stored.
#pragma once

#include "oracle/check/answers.h"
#include "oracle/check/check.h"
#include "oracle/check/models/stored_outputs.h"
#include "oracle/semantics/noise.h"

namespace tilesmith::oracle {

/// The blame for a fault that has yet to be traced to a task or a pass.
inline constexpr std::string_view untraced = "graph";

/// A model's outputs, or the message about an index that was out of range.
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
  /// The output elements that nothing so far could have shown to be wrong.
  int64_t doubts() const { return doubts_.count(); }

 private:
  void judge_refusal(const DataSet& set, const std::string& message, const Answers* answers);
  void judge_outputs(const DataSet& set, const Arrays& outputs, const Answers& answers);
  void compare_with(const DataSet& set, const Arrays& outputs, const Answers* answers);
  void report(const Fault& fault, std::string_view blame);

  const Model& imported_;
  const Model& reference_;
  bool has_winograd_;
  const CheckOptions& options_;
  Verdict& verdict_;
  Doubts doubts_;
  // Each is compiled when it is first needed.
  std::optional<NativeModel> unfused_;
  std::optional<NoiseMeter> noise_;
};

/// What the reference needs: the consts and the inputs, by the workload's names for them.
Arrays given_values(const Model& model, const Arrays& inputs);

}  // namespace tilesmith::oracle
