// Putting a case to another compiler, and judging what comes back.
#pragma once

#include "fuzz/against/adapter.h"
#include "fuzz/arith/question.h"
#include "fuzz/target.h"
#include "ir/case.h"
#include "oracle/check/models/test_folder.h"

namespace tilesmith::fuzz {

struct Comparison {
  std::optional<Failure> failure = {};
  /// How far the case got, for people: what was compared, or why nothing was.
  std::string outcome = {};
  bool was_compared = false;
};

enum class Interest : uint8_t {
  WholeTrace,
  /// Whether either compiler takes the last step. Nothing runs unless the other does.
  LastStep,
};

// These count in the context, and throw InputError for an invalid case. In an exhaustive context
// they try every style of input.

/// A step that the other compiler does not take is dropped, and the rest are offered again. The
/// first that Tilesmith refuses is offered too, and ends the trace.
Comparison compare_kernel(const Case& tile, Context& context,
                          Interest interest = Interest::WholeTrace);
Comparison compare_simplification(const Question& question, Context& context);
/// On the first of `sets` whose results the other compiler defines, or on all such.
Comparison compare_model(const OnnxModel& onnx, std::span<const DataSet> sets, Context& context);

}  // namespace tilesmith::fuzz
