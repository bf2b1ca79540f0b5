// The reference, as the tuner's check of a would-be best.
#pragma once

#include "oracle/semantics/latitude.h"
#include "tune/judge.h"

namespace tilesmith::oracle {

/// The inputs are the whole numbers that `check` tries first, so most sums compare exactly.
/// Pinned values are not used, since a record serves any values. Judges from one factory share the
/// arrays that they have in common.
tune::JudgeFactory reference_judges(const Latitude& latitude = {}, const SizeValues& sizes = {});

}  // namespace tilesmith::oracle
